import type { History } from '../history.ts';

/** Every file that a pod had written is in every later reading of its volume, and holds its own name. */
export function checkVolumes({ files, volumeReadings }: History): string[] {
  return files.flatMap(({ node, name, writtenBy }) => {
    const first = volumeReadings.find(
      (reading) => reading.node === node && reading.at > writtenBy && reading.files[name] !== name,
    );
    if (!first) return [];
    return `${name} of the volume on ${node} is ${name in first.files ? 'changed' : 'lost'} ${first.when}`;
  });
}
