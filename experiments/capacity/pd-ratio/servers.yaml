sglang: 0.5.18
gpu: h100
model: Llama-3.1-8B
router: { prefill_policy: round_robin, decode_policy: round_robin }
servers:
  - role: prefill
    flags: { page_size: 64 }
  - role: decode
    flags: { page_size: 64 }
