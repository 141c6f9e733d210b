// node webhook.js SECRET HEADERS BODY: prints the event if the Standard Webhooks
// library accepts its signature.
import { Webhook } from 'standardwebhooks'

const [secret, headers, body] = process.argv.slice(2)
console.log(JSON.stringify(new Webhook(secret).verify(body, JSON.parse(headers))))
