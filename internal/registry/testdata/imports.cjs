// Prints the files that each source file of a package imports from it, as TypeScript's compiler finds them.
// Usage: imports.cjs ROOT, with typescript on NODE_PATH.
const path = require("node:path");
const ts = require("typescript");

const root = process.argv[2];
const configFile = ts.findConfigFile(root, ts.sys.fileExists);
// Zod ships no config. Its own condition leads its imports of itself to the sources, and not to what is built from them.
const fallback = { compilerOptions: { module: "nodenext", customConditions: ["@zod/source"] } };
const { options } = ts.parseJsonConfigFileContent(configFile ? ts.readConfigFile(configFile, ts.sys.readFile).config : fallback, ts.sys, root);

/** @type {Record<string, string[]>} */
const graph = {};
for (const file of ts.sys.readDirectory(path.join(root, "src"), [".ts", ".tsx"])) {
  graph[path.relative(root, file)] = ts.preProcessFile(ts.sys.readFile(file)).importedFiles
    .map(({ fileName }) => ts.resolveModuleName(fileName, file, options, ts.sys).resolvedModule?.resolvedFileName)
    .filter((target) => target?.startsWith(root + path.sep))
    .map((target) => path.relative(root, target));
}
console.log(JSON.stringify(graph));
