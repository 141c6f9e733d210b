// Serves the Solana runtime to the Go test: one JSON line in, one out.
// Keys and bytes are base64, and lamports are decimal strings.
"use strict";
const readline = require("node:readline");
const { Account, FailedTransactionMetadata, LiteSvm } = require("litesvm/dist/internal");

const bytes = (text) => Buffer.from(text ?? "", "base64");
const base64 = (data) => Buffer.from(data).toString("base64");

let svm;

const calls = {
  reset() {
    svm = new LiteSvm();
    return { blockhash: svm.latestBlockhash() };
  },
  expire() {
    svm.expireBlockhash();
    return { blockhash: svm.latestBlockhash() };
  },
  set({ keys: [key], account: { lamports, data, owner } }) {
    svm.setAccount(bytes(key), new Account(BigInt(lamports), bytes(data), bytes(owner), false, 0n));
    return {};
  },
  send({ transaction, keys }) {
    const result = svm.sendVersionedTransaction(bytes(transaction));
    const failed = result instanceof FailedTransactionMetadata;
    return {
      // Rust's own rendering is the only one that names every kind of error.
      error: failed ? result.toString().match(/err: (.*?), meta: /)[1] : "",
      logs: (failed ? result.meta() : result).logs(),
      accounts: keys.map((key) => {
        const a = svm.getAccount(bytes(key));
        return a && { lamports: String(a.lamports()), data: base64(a.data()), owner: base64(a.owner()) };
      }),
    };
  },
};

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const request = JSON.parse(line);
  console.log(JSON.stringify(calls[request.call](request)));
});
