// Protobuf field numbers, read from the descriptors that Go embeds in the kube-apiserver program.
import { inflateRawSync } from 'node:zlib';
import protobuf from 'protobufjs';

export interface WireField {
  name: string;
  number: number;
  /** The OpenAPI name of its message type, if it has one. */
  message: string | undefined;
  plain: boolean;
}

// The part of descriptor.proto that is needed here, with the gogoproto option for "not a pointer".
const File = protobuf
  .parse(`syntax = "proto2";
    message File { optional string name = 1; optional string package = 2; repeated Message messages = 4; }
    message Message { optional string name = 1; repeated Field fields = 2; }
    message Field {
      optional string name = 1; optional int32 number = 3; optional string typeName = 6; optional Options options = 8;
    }
    message Options { optional bool nullable = 65001; }`)
  .root.lookupType('File');

interface FileDescriptor {
  package?: string;
  messages?: {
    name: string;
    fields?: { name: string; number: number; typeName?: string; options?: { nullable?: boolean } }[];
  }[];
}

/** Every Kubernetes message in the program, by OpenAPI name. */
export function readMessages(program: Buffer): Map<string, WireField[]> {
  const messages = new Map<string, WireField[]>();
  for (const file of embeddedFiles(program)) {
    for (const message of file.messages ?? []) {
      const fields = (message.fields ?? []).map(({ name, number, typeName, options }) => ({
        name,
        number,
        message: typeName && openApiName(typeName.slice(1)),
        plain: options?.nullable === false,
      }));
      messages.set(openApiName(`${file.package}.${message.name}`), fields);
    }
  }
  return messages;
}

function* embeddedFiles(program: Buffer): Generator<FileDescriptor> {
  const gzipHeader = Buffer.from('1f8b080000000000', 'hex');
  for (let at = program.indexOf(gzipHeader); at >= 0; at = program.indexOf(gzipHeader, at + 1)) {
    let file: FileDescriptor;
    try {
      file = File.toObject(File.decode(inflateRawSync(program.subarray(at + 10))));
    } catch {
      continue; // The header's bytes also occur by chance. A descriptor lost here fails the join by name.
    }
    if (file.package?.startsWith('k8s.io.')) yield file;
  }
}

function openApiName(protoName: string): string {
  return protoName.replace(/^k8s\.io\./, 'io.k8s.').replaceAll('_', '-');
}
