import { resolveRankMapping } from "../../../src/transfer/rank-mapping.js";
import type { Adapter } from "../adapter.js";
import { labelOf } from "../recorded.js";

export const adapter: Adapter = (params) => (_, args) => {
  try {
    const mapping = resolveRankMapping(
      {
        tpSize: params.prefill_tp,
        ppSize: params.prefill_pp,
        sendingCpRanks: params.all_cp_ranks_send ? params.prefill_cp : 1,
      },
      { tpSize: params.decode_tp, ppSize: params.decode_pp, tpRank: args.tp_rank, ppRank: args.pp_rank },
      params.is_mla,
    );
    return {
      target_tp_rank: mapping.tpRanks[0],
      target_tp_ranks: mapping.tpRanks,
      target_cp_ranks: mapping.cpRanks,
      target_pp_ranks: mapping.ppRanks,
      required_dst_info_num: mapping.requiredDstInfoNum,
      required_prefill_response_num: mapping.requiredResponseNum,
    };
  } catch (error) {
    return { error: labelOf(error) };
  }
};
