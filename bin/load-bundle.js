// Compiling is a large part of a process's start, so V8's compiled code is kept beside each bundle for the next one.

// An `import` of one of these would also load all that it offers lazily.
const { chmodSync, lchownSync, readFileSync, renameSync, statSync, writeFileSync } =
  process.getBuiltinModule('node:fs');
const { createRequire } = process.getBuiltinModule('node:module');
const { dirname } = process.getBuiltinModule('node:path');
const { fileURLToPath } = process.getBuiltinModule('node:url');
const { Script } = process.getBuiltinModule('node:vm');

function readCache(file) {
  try {
    return readFileSync(file);
  } catch {
    // It is not there yet, or is another user's.
    return undefined;
  }
}

export function loadBundle(name) {
  const url = new URL(`../dist/${name}/main.cjs`, import.meta.url);
  const filename = fileURLToPath(url);
  // The build leaves only ASCII, and puts a digest on the first line: of the source, V8 checks only the length.
  const source = readFileSync(filename).toString('latin1');
  const digest = source.slice('// '.length, source.indexOf('\n'));
  const cacheFile = `${filename}.${process.version}.${digest}.cache`;
  const cachedData = readCache(cacheFile);

  const script = new Script(`(function (module, require, __dirname, bundleUrl) {${source}\n})`, {
    filename,
    cachedData,
  });
  const module = { exports: {} };
  script.runInThisContext()(module, createRequire(url), dirname(filename), url.href);

  function saveCompiledCode() {
    if (script.cachedDataRejected === false) return;
    try {
      const draft = `${cacheFile}.${process.pid}`;
      writeFileSync(draft, script.createCachedData());
      // Under sudo, it would be the one file of root's in a user's checkout, and with a strict umask closed to them.
      const { uid, gid, mode } = statSync(filename);
      chmodSync(draft, mode & 0o644);
      if (process.getuid?.() === 0 && uid !== statSync(draft).uid) lchownSync(draft, uid, gid);
      renameSync(draft, cacheFile);
    } catch {
      // An installation that cannot be written to only starts more slowly.
    }
  }
  return { main: module.exports.main, saveCompiledCode };
}
