# Input for pdsim, not meant to be run. A small deployment with nothing unusual in it.
# sglang: 0.5.18
# gpu: h100

MODEL=meta-llama/Llama-3.1-8B-Instruct

python -m sglang.launch_server --model-path $MODEL \
  --disaggregation-mode prefill --disaggregation-transfer-backend mooncake \
  --port 30000 &

python -m sglang.launch_server --model-path $MODEL \
  --disaggregation-mode decode --disaggregation-transfer-backend mooncake \
  --port 30001 --base-gpu-id 1 &

python -m sglang_router.launch_router --pd-disaggregation \
  --prefill http://127.0.0.1:30000 --decode http://127.0.0.1:30001 \
  --port 8000 &

python -m sglang.bench_serving --backend sglang --port 8000 \
  --dataset-name random --random-input-len 1024 --random-output-len 256 --random-range-ratio 1.0 \
  --num-prompts 200 --request-rate 8
