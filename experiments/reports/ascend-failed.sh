# Input for pdsim, not meant to be run. The command that failed in sgl-project/sgl-kernel-npu issue 72.
# sglang: 0.5.2rc1
# gpu: ascend-910c

python -m sglang.launch_server \
  --model-path meta-llama/Llama-3.1-8B-Instruct \
  --disaggregation-mode prefill \
  --disaggregation-transfer-backend ascend

# The report gives only the prefill command. This one mirrors it.
python -m sglang.launch_server \
  --model-path meta-llama/Llama-3.1-8B-Instruct \
  --disaggregation-mode decode \
  --disaggregation-transfer-backend ascend \
  --port 30001
