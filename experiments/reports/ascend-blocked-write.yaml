# The second half of the Ascend report: the commands that worked on one node, now on two, with every
# KV write between them blocked. The report does not establish this cause.
sglang: 0.5.2rc1
gpu: ascend-910c
model: Llama-3.1-8B
servers:
  - role: prefill
    flags:
      disaggregation_transfer_backend: ascend
      attention_backend: ascend
      disable_overlap_schedule: true
    faults:
      - { point: kv-write, occurrence: all, action: block }
  - role: decode
    flags:
      disaggregation_transfer_backend: ascend
      attention_backend: ascend
      disable_overlap_schedule: true
workload:
  kind: requests
  requests:
    - { input_len: 40, output_len: 64 }
