# The plan of `longplay demo`. Short, because the model runs on the CPU.
models:
  - local/HuggingFaceTB/SmolLM2-135M-Instruct
  - baseline/random
  - baseline/expert
tasks: [env/goto_win, RED/WHITE]
strategy: naive
episodes: 2
max_steps: 12
screenshots: true
