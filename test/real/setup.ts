import { networkInterfaces } from "node:os";

// The real programs call home when they can, so these tests refuse to run anywhere that they could.
if (Object.keys(networkInterfaces()).join() !== "lo") {
  throw new Error("These tests need a network namespace with only loopback. Start them with: npm run test:real");
}
