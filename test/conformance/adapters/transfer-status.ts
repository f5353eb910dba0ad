import { DecodeManager } from "../../../src/transfer/decode-manager.js";
import { Layout } from "../../../src/transfer/layout.js";
import { TransferProgress } from "../../../src/transfer/nixl-progress.js";
import type { Adapter } from "../adapter.js";
import { loneRank, requestOf } from "../transfer-steps.js";

export const adapter: Adapter = ({ room, expected_senders, expects_state }) => {
  const manager = new DecodeManager(...loneRank({}), new Layout([], [], [], 0));
  const progress = (manager.rooms.open(requestOf(0, 1, { room })).progress = new TransferProgress());
  progress.expectsState = expects_state;
  return (op, args) => {
    if (op === "mark_failed") progress.failed = true;
    else {
      const [to, kind, ...fields] = args.notif.split("_");
      const [chunkId, isLast, sender] = (kind === "kv" ? fields : [0, 0, ...fields]).map(Number);
      manager.onNotice(requestOf(0, 1, { room: Number(to) }), {
        kind,
        chunkId,
        isLast: isLast === 1,
        sender,
      });
      manager.drainNotices();
    }
    return progress.isDone(expected_senders);
  };
};
