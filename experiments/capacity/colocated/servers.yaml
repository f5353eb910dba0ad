sglang: 0.5.18
gpu: h200
model: Qwen3-32B
router: { prefill_policy: round_robin, decode_policy: round_robin }
servers:
  - role: prefill
    flags: { tp_size: 2, page_size: 64 }
  - role: decode
    flags: { tp_size: 2, page_size: 64 }
workload:
  kind: random
  num_prompts: 2000
  random_input_len: 6000
  random_output_len: 600
  random_range_ratio: 0.1
  request_rate: 6
