// Compiling is a large part of a process's start, so V8's compiled code is kept beside each bundle for the next one.

// An `import` of one of these would also load all that it offers lazily.
const { channel } = process.getBuiltinModule('node:diagnostics_channel');
const { chmodSync, existsSync, lchownSync, linkSync, readFileSync, renameSync, statSync, unlinkSync, writeFileSync } =
  process.getBuiltinModule('node:fs');
const { createRequire } = process.getBuiltinModule('node:module');
const { dirname } = process.getBuiltinModule('node:path');
const { fileURLToPath } = process.getBuiltinModule('node:url');
const { Script } = process.getBuiltinModule('node:vm');
const { crc32 } = process.getBuiltinModule('node:zlib');

/** By then a component has also done its first work. */
const WARM_UP_MS = 1000;
// A channel that nobody holds is collected, and its subscribers with it.
const started = channel('coracle:started');

/** It ends each file. V8 crashes on code that is damaged, as by a power cut soon after it was written. */
function checksumOf(code) {
  return Buffer.from(Uint32Array.of(crc32(code)).buffer);
}

function readCache(file) {
  try {
    const content = readFileSync(file);
    const code = content.subarray(0, -Uint32Array.BYTES_PER_ELEMENT);
    return checksumOf(code).equals(content.subarray(code.length)) ? code : undefined;
  } catch {
    // It is not there yet, or is another user's.
    return undefined;
  }
}

function discard(file) {
  try {
    unlinkSync(file);
  } catch {
    // It was never made.
  }
}

/** A `use` that runs other parts of the bundle than most do has compiled code of its own. */
export function loadBundle(name, use) {
  const url = new URL(`../dist/${name}/main.cjs`, import.meta.url);
  const filename = fileURLToPath(url);
  // The build leaves only ASCII, and puts a digest on the first line: of the source, V8 checks only the length.
  const source = readFileSync(filename).toString('latin1');
  const digest = source.slice('// '.length, source.indexOf('\n'));
  const usualFile = `${filename}.${process.version}.${digest}.cache`;
  const cacheFile = use ? usualFile.replace(/cache$/, `${use}.cache`) : usualFile;
  const ownData = readCache(cacheFile);
  const cachedData = ownData ?? readCache(usualFile);

  const script = new Script(`(function (module, require, __dirname, bundleUrl) {${source}\n})`, {
    filename,
    cachedData,
  });
  const module = { exports: {} };
  script.runInThisContext()(module, createRequire(url), dirname(filename), url.href);

  let isSaved = ownData !== undefined && !script.cachedDataRejected;
  function saveCompiledCode() {
    if (isSaved) return;
    isSaved = true;
    const draft = `${cacheFile}.${process.pid}`;
    try {
      const code = script.createCachedData();
      writeFileSync(draft, Buffer.concat([code, checksumOf(code)]));
      // Under sudo, it would be the one file of root's in a user's checkout, and with a strict umask closed to them.
      const { uid, gid, mode } = statSync(filename);
      chmodSync(draft, mode & 0o644);
      if (process.getuid?.() === 0 && uid !== statSync(draft).uid) lchownSync(draft, uid, gid);
      renameSync(draft, cacheFile);
      // For the other uses, whose user may not be allowed to write here.
      if (!existsSync(usualFile)) linkSync(cacheFile, usualFile);
    } catch {
      // An installation that cannot be written to only starts more slowly. On a full disk, a part was written.
      discard(draft);
    }
  }

  /** Not at a fixed time: a busy machine would have compiled little by then, and a test's cluster may be gone. */
  async function saveOnceStarted() {
    await new Promise((resolve) => started.subscribe(resolve));
    process.once('exit', saveCompiledCode);
    await new Promise((resolve) => setTimeout(resolve, WARM_UP_MS).unref());
    saveCompiledCode();
  }
  return { main: module.exports.main, isSaved, saveCompiledCode, saveOnceStarted };
}
