# The working example: tags each support message with its product. The model runs on a CPU, without a key.
models:
  task: {provider: local, model: HuggingFaceTB/SmolLM2-360M-Instruct, max_tokens: 8}
  # A model this small gains from examples, not from rewording, so it has no proposer. With a hosted
  # model, add a strong one and the search rewrites the instructions too:
  # proposer: {provider: openai, model: gpt-6.2-sol}

targets:
  product:
    prompt: prompts/product
    evalset: evalsets/product.jsonl
    # Right or wrong: exactly the expected words, whatever their letter case and punctuation.
    evals: [{type: token-f1, threshold: 1}]
    max_examples: 6
    constraints: {max_tokens: 300}

search:
  seeds: [7, 13, 29]
  concurrency: 32
  budget: {calls: 900, minutes: 60}

holdout: {scorings_per_quarter: 6}
pull_request: {base: main, label: prompt-candidate}
