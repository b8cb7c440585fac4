import type { TestProject } from 'vitest/node';
import { bootGuest } from './machine.ts';

declare module 'vitest' {
  interface ProvidedContext {
    guestFolder: string;
  }
}

/** One guest serves all the files, since a boot and an installation take minutes. */
export default async function setup(project: TestProject) {
  const { folder, remove } = await bootGuest();
  project.provide('guestFolder', folder);
  return remove;
}
