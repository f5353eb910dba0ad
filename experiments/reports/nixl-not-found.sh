# Input for pdsim, not meant to be run. The flags of sgl-project/sglang issue 23551.
# The report names no GPU; its crash fits one with 80 GB.
# sglang: 0.5.10.post1
# gpu: h100

python3 -m sglang.launch_server \
  --model-path /datasets/MiMo-V2-Flash/ \
  --disaggregation-mode prefill \
  --disaggregation-transfer-backend nixl \
  --pp-size 1 --dp-size 2 --tp-size 8 --enable-dp-attention \
  --page-size 64 \
  --mem-fraction-static 0.75 \
  --max-running-requests 128 \
  --chunked-prefill-size 16384 \
  --context-length 262144 \
  --attention-backend fa3 \
  --disable-cuda-graph \
  --skip-server-warmup \
  --reasoning-parser qwen3 --tool-call-parser mimo --trust-remote-code \
  --host 192.0.2.1 --port 30000

python3 -m sglang.launch_server \
  --model-path /datasets/MiMo-V2-Flash/ \
  --disaggregation-mode decode \
  --disaggregation-transfer-backend nixl \
  --load-balance-method round_robin --prefill-round-robin-balance \
  --pp-size 1 --dp-size 2 --tp-size 8 --enable-dp-attention \
  --page-size 64 \
  --mem-fraction-static 0.75 \
  --max-running-requests 128 \
  --chunked-prefill-size 16384 \
  --context-length 262144 \
  --attention-backend fa3 \
  --skip-server-warmup \
  --reasoning-parser qwen3 --tool-call-parser mimo --trust-remote-code \
  --host 192.0.2.2 --port 30001

python -m sglang_router.launch_router --pd-disaggregation \
  --prefill http://192.0.2.1:30000 --decode http://192.0.2.2:30001 \
  --host 192.0.2.1 --port 8001

python3 -m sglang.bench_serving --backend sglang \
  --dataset-name random --random-range-ratio 1.0 \
  --num-prompts 64 --random-input-len 16384 --random-output-len 1024 \
  --host 192.0.2.1 --port 8001
