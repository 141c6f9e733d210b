// node chat.js BASE_URL TOKEN [OPTIONS]: streams one chat completion with the
// official client, whose own retries stay on. OPTIONS is the JSON of the call's
// options, such as a timeout or headers. It prints the text or the error.
import OpenAI from 'openai'

const [baseURL, apiKey, options] = process.argv.slice(2)
const client = new OpenAI({ baseURL, apiKey, defaultHeaders: { 'Buyer-Authorization': 'Bearer for-the-seller' } })
const printed = { text: '' }
try {
  const { data, response } = await client.chat.completions
    .create({ model: 'any', stream: true, messages: [{ role: 'user', content: 'Count to three.' }] }, JSON.parse(options ?? '{}'))
    .withResponse()
  Object.assign(printed, { id: response.headers.get('buyer-id'), paid: response.headers.get('buyer-paid-raw') })
  for await (const chunk of data) printed.text += chunk.choices[0].delta.content
} catch (error) {
  Object.assign(printed, { status: error.status, error: error.message })
}
console.log(JSON.stringify(printed))
