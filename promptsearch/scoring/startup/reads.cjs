// Logs each file that this Node.js process opens, as sitecustomize.py does for Python.
// Node's own module loaders read through these functions too.
const children = require("child_process");
const fs = require("fs");
const { resolve, sep } = require("path");
const { fileURLToPath } = require("url");

const log = process.env.PROMPTSEARCH_READS;
const logged = new Set([`r${log}`, `w${log}`]);

function note(mode, file) {
  if (typeof file !== "string" && !(file instanceof URL && file.protocol === "file:")) return;
  const entry = mode + resolve(file instanceof URL ? fileURLToPath(file) : file);
  if (logged.has(entry) || entry.includes("node_modules")) return;
  if (mode === "r" && !fs.existsSync(file)) return;
  logged.add(entry);
  fs.appendFileSync(log, `${entry}\0`);
}

function watch(owner, name, before) {
  const original = owner[name];
  if (!original) return;
  // A proxy keeps the properties that `util.promisify` and other libraries look for.
  owner[name] = new Proxy(original, {
    apply(target, self, parameters) {
      try {
        before(...parameters);
      } catch {
        // An error here would be thrown in the user's code.
      }
      return Reflect.apply(target, self, parameters);
    },
  });
}

const writes = (flags) => (typeof flags === "number" ? flags & fs.constants.O_WRONLY : /^[wa]/.test(flags));
const WATCHED = {
  open: (file, flags) => note(writes(flags) ? "w" : "r", file),
  readFile: (file) => note("r", file),
  writeFile: (file) => note("w", file),
  appendFile: (file) => note("w", file),
  rename: (_, file) => note("w", file),
};

// Another program's own reads cannot be watched, so what its command names counts as read.
function noteCommand(command, ...rest) {
  const given = [command, ...(rest.find(Array.isArray) ?? [])].map(String);
  const folder = String(rest.find((each) => each?.cwd)?.cwd ?? ".");
  const words = given.join(" ").replace(/>+\s*\S+/g, " ").match(/[^\s"'=<>|;&()]+/g) ?? [];
  for (const word of new Set([...given, ...words])) {
    const path = resolve(folder, word);
    if (!path.startsWith(process.cwd() + sep) || !fs.existsSync(path)) continue;
    if (!fs.statSync(path).isDirectory()) {
      note("r", path);
    } else if (given.includes(word)) {
      // A word inside an argument may be the user's question, and a folder's name only by chance.
      for (const name of fs.readdirSync(path, { recursive: true })) note("r", resolve(path, name));
    }
  }
}

if (log) {
  for (const name of ["spawn", "exec", "execFile"]) {
    watch(children, name, noteCommand);
    watch(children, `${name}Sync`, noteCommand);
  }
  for (const [name, before] of Object.entries(WATCHED)) {
    watch(fs, name, before);
    watch(fs, `${name}Sync`, before);
    watch(fs.promises, name, before);
  }
  require("module").syncBuiltinESMExports();
}
