// A client of the clusterer, made from the protos alone.

import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

const definition = loadSync("eshkol/v1/clusterer.proto", {
  includeDirs: [fileURLToPath(new URL("../../protos", import.meta.url))],
  enums: String,
  defaults: true,
});
const { ClustererService } = grpc.loadPackageDefinition(definition).eshkol.v1;

const DEADLINE_MS = 120_000;
const MAX_ATTEMPTS = 8;

// Every call is safe to repeat. RESOURCE_EXHAUSTED without the hint means too large, not too busy.
function canSucceedLater({ code, metadata }) {
  if (code === grpc.status.RESOURCE_EXHAUSTED) return metadata.get("retry-after-ms").length > 0;
  return code === grpc.status.UNAVAILABLE || code === grpc.status.CANCELLED;
}

export function connect(target, { key, caFile } = {}) {
  const credentials = caFile
    ? grpc.credentials.createSsl(readFileSync(caFile))
    : grpc.credentials.createInsecure();
  const client = new ClustererService(target, credentials, {
    "grpc.service_config": JSON.stringify({ loadBalancingConfig: [{ round_robin: {} }] }),
    "grpc.max_receive_message_length": 1 << 30,
  });
  const metadata = new grpc.Metadata();
  if (key) metadata.set("authorization", `Bearer ${key}`);

  async function call(method, request) {
    const deadline = Date.now() + DEADLINE_MS;
    for (let attempt = 1; ; attempt++) {
      try {
        return await new Promise((resolve, reject) =>
          client[method](request, metadata, { deadline }, (error, reply) =>
            error ? reject(error) : resolve(reply),
          ),
        );
      } catch (error) {
        if (attempt === MAX_ATTEMPTS || !canSucceedLater(error)) throw error;
        await sleep(100 * 2 ** (attempt - 1) * (1 + Math.random()));
      }
    }
  }
  return { call, close: () => client.close() };
}
