// Compiling is a large part of a process's start, so V8's compiled code is kept beside each bundle for the next one.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cachedDataVersionTag } from 'node:v8';
import { Script } from 'node:vm';

export function loadBundle(name) {
  const url = new URL(`../dist/${name}/main.cjs`, import.meta.url);
  const filename = fileURLToPath(url);
  const source = readFileSync(filename, 'utf8');
  // Compiled code suits one V8 with one set of flags. Of the source, V8 itself checks only the length.
  const engine = cachedDataVersionTag();
  const cacheFile = `${filename}.${engine}.${createHash('sha1').update(source).digest('hex')}.cache`;
  const cachedData = existsSync(cacheFile) ? readFileSync(cacheFile) : undefined;

  const script = new Script(`(function (module, require, __dirname, bundleUrl) {${source}\n})`, {
    filename,
    cachedData,
  });
  const module = { exports: {} };
  script.runInThisContext()(module, createRequire(url), dirname(filename), url.href);

  function saveCompiledCode() {
    if (script.cachedDataRejected === false || cachedDataVersionTag() !== engine) return;
    try {
      writeFileSync(`${cacheFile}.${process.pid}`, script.createCachedData());
      renameSync(`${cacheFile}.${process.pid}`, cacheFile);
    } catch {
      // An installation that cannot be written to only starts more slowly.
    }
  }
  return { main: module.exports.main, saveCompiledCode };
}
