import type { TestProject } from 'vitest/node';
import type { Edition } from './image.ts';
import { bootGuest } from './machine.ts';

declare module 'vitest' {
  interface ProvidedContext {
    guestFolder: string;
    edition: Edition;
  }
}

/** One guest serves all the files, since a boot and an installation take minutes. */
export default async function setup(project: TestProject) {
  const edition = process.env.CORACLE_GUEST === 'prepared' ? 'prepared' : 'stock';
  const { folder, remove } = await bootGuest(edition);
  project.provide('edition', edition);
  project.provide('guestFolder', folder);
  return remove;
}
