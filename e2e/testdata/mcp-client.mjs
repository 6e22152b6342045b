// @ts-check
// Dispatches an operation with the official TypeScript client, lists until it has ended, and prints its report.
// The arguments are the SDK's folder and the server's program.
import { setTimeout } from "node:timers/promises";

const [sdk, command] = process.argv.slice(2);
const { Client } = await import(`${sdk}/dist/esm/client/index.js`);
const { StdioClientTransport } = await import(`${sdk}/dist/esm/client/stdio.js`);

const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport({ command, args: ["mcp"] }));
await client.ping();
console.log("tools:", (await client.listTools()).tools.length);

/**
 * @param {string} name
 * @param {Record<string, string>} args
 * @returns {Promise<string>}
 */
async function call(name, args) {
  const { content, isError } = await client.callTool({ name, arguments: args });
  if (isError) throw new Error(content[0].text);
  return content[0].text;
}

const queued = await call("swat_dispatch", { brief: "What is the answer?" });
const id = JSON.parse(queued.slice(queued.indexOf("\n"))).operation_id;
while (!["completed", "failed"].includes(JSON.parse(await call("swat_ops", {})).operations[0].status)) {
  await setTimeout(50);
}
console.log(await call("openswarm_report", { id }));
await client.close();
