// node client.js LINE: uses the sandbox whose JSON line is LINE as any program
// would, with no WebSocket URL, and throws at the first wrong answer.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import {
  Connection, Keypair, PublicKey, SYSVAR_CLOCK_PUBKEY, SystemProgram, Transaction, TransactionInstruction,
  TransactionMessage, VersionedTransaction, sendAndConfirmTransaction,
} from '@solana/web3.js'

const box = JSON.parse(process.argv[2])
const TOKEN = new PublicKey('TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA')
const MEMO = new PublicKey('MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr')
const connection = new Connection(box.rpc, 'confirmed')
const buyer = Keypair.fromSecretKey(Uint8Array.from(JSON.parse(readFileSync(box.keypair))))
const mint = new PublicKey(box.mint)
const friend = Keypair.generate().publicKey
const pay = (lamports) => SystemProgram.transfer({ fromPubkey: buyer.publicKey, toPubkey: friend, lamports })
const strings = (list, key) => list.map((entry) => String(entry[key]))

// Confirmations, at both commitments and for both kinds of message.
const memo = new TransactionInstruction({ programId: MEMO, keys: [], data: Buffer.from('hello') })
const first = await sendAndConfirmTransaction(connection, new Transaction().add(pay(1e9), memo), [buyer])
const latest = await connection.getLatestBlockhash()
const versioned = new VersionedTransaction(
  new TransactionMessage({ payerKey: buyer.publicKey, recentBlockhash: latest.blockhash, instructions: [pay(7)] }).compileToV0Message())
versioned.sign([buyer])
const second = await connection.sendTransaction(versioned)
assert.equal((await connection.confirmTransaction({ signature: second, ...latest }, 'finalized')).value.err, null)
assert.equal(await connection.getBalance(friend, 'finalized'), 1e9 + 7)

const failing = await connection.sendTransaction(new Transaction().add(pay(1e15)), [buyer], { skipPreflight: true })
const notified = await new Promise((resolve) => connection.onSignature(failing, resolve))
assert.deepEqual(notified.err, { InstructionError: [0, { Custom: 1 }] })

// History.
const listed = await connection.getSignaturesForAddress(friend)
assert.deepEqual(strings(listed, 'signature'), [failing, second, first])
assert.deepEqual(listed.map((entry) => [entry.memo, entry.err]), [[null, notified.err], [null, null], ['[5] hello', null]])
assert.deepEqual(strings(await connection.getSignaturesForAddress(friend, { before: failing, until: first }), 'signature'), [second])
assert.deepEqual(strings(await connection.getSignaturesForAddress(friend, { limit: 1 }), 'signature'), [failing])
assert.deepEqual(await connection.getSignaturesForAddress(Keypair.generate().publicKey), [])

const options = { maxSupportedTransactionVersion: 0 }
assert.deepEqual((await connection.getTransaction(second, options)).transaction.message.serialize(), versioned.message.serialize())
assert.equal((await connection.getTransaction(first)).meta.fee, 5000)
const { message } = (await connection.getParsedTransaction(first, options)).transaction
assert.deepEqual(message.instructions.map((call) => call.parsed),
  [{ type: 'transfer', info: { source: box.buyer, destination: String(friend), lamports: 1e9 } }, 'hello'])
assert.deepEqual(message.accountKeys.map((key) => [key.signer, key.writable]), [[true, true], [false, true], [false, false], [false, false]])

// Accounts, after the purchase that the test made.
const [held] = (await connection.getParsedTokenAccountsByOwner(buyer.publicKey, { mint })).value
const { info } = held.account.data.parsed
assert.deepEqual([info.mint, info.owner, info.tokenAmount.amount, info.tokenAmount.decimals], [box.mint, box.buyer, '999000000', 6])
assert.equal((await connection.getTokenAccountsByOwner(buyer.publicKey, { programId: TOKEN })).value.length, 2)
assert.equal((await connection.getParsedAccountInfo(mint)).value.data.parsed.info.supply, '1000000000')
assert.deepEqual(strings((await connection.getTokenLargestAccounts(mint)).value, 'amount'), ['999000000', '1000000'])
const filters = [{ dataSize: 165 }, { memcmp: { offset: 0, bytes: box.mint } }, { memcmp: { offset: 32, bytes: box.buyer } }]
assert.deepEqual(strings(await connection.getProgramAccounts(TOKEN, { filters }), 'pubkey'), [String(held.pubkey)])
assert.equal((await connection.getParsedProgramAccounts(TOKEN, { filters }))[0].account.data.program, 'spl-token')

const [sale] = await connection.getSignaturesForAddress(held.pubkey)
const [purchase] = (await connection.getParsedTransaction(sale.signature, options)).transaction.message.instructions
assert.deepEqual(strings(await connection.getProgramAccounts(purchase.programId), 'pubkey'), [String(purchase.accounts[0])])
assert.deepEqual(await connection.getProgramAccounts(purchase.programId, { filters: [{ dataSize: 1 }] }), [])
assert.ok((await connection.getParsedAccountInfo(SYSVAR_CLOCK_PUBKEY)).value.data.parsed.info.unixTimestamp >= sale.blockTime)

console.log('agreed')
process.exit()
