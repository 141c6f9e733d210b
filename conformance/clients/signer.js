import { createSignerClient } from '@slicekit/erc8128'
import { privateKeyToAccount } from 'viem/accounts'

export function signerClient(secret) {
  const account = privateKeyToAccount(secret)
  return createSignerClient({
    chainId: 1,
    address: account.address,
    signMessage: (raw) => account.signMessage({ message: { raw } }),
  })
}

export function order(id) {
  return {
    method: 'POST',
    headers: { 'Content-Type': 'application/json' },
    body: JSON.stringify({ id, ask: 'one espresso' }),
  }
}
