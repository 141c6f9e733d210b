// node tools.js TARGET CALLS [SECRET]: connects the MCP SDK to a URL or a buyer
// binary, makes the calls, and prints the tools, the results and the progress.
// SECRET is a bearer token, or an Ethereum key to sign with. The SDK checks each
// result against its tool's output schema.
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'

const [target, calls, secret] = process.argv.slice(2)
const options = secret?.startsWith('0x')
  ? { fetch: (await import('./signer.js')).signerClient(secret).fetch }
  : { requestInit: { headers: secret ? { Authorization: `Bearer ${secret}` } : {} } }
const client = new Client({ name: 'conformance', version: '1' })
await client.connect(target.startsWith('http://')
  ? new StreamableHTTPClientTransport(new URL(target), options)
  : new StdioClientTransport({ command: target, args: ['mcp', '--allow-buy', '--full'], env: process.env }))

const tools = (await client.listTools()).tools.map((tool) => tool.name)
const results = []
const progress = []
for (const call of JSON.parse(calls)) {
  results.push(await client.callTool(call, undefined, { onprogress: (p) => progress.push(p.message) }).then(
    (result) => result.structuredContent,
    (error) => ({ status: error.code, reason: error.message }),
  ))
}
await client.close()
console.log(JSON.stringify({ tools, results, progress }))
