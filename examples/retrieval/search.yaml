models:
  proposer: {provider: openai, model: gpt-6.2-sol}

targets:
  handbook:
    prompt: app.py:PROMPT
    template: format
    evalset: questions.csv
    application:
      function: app.py:answer
      timeout: 30
      price: {input: 0.4, output: 1.6}
      max_usd_per_call: 0.0005
    pipeline: [app.py, handbook.txt]
    constraints: {max_tokens: 400}

search:
  repeats: 1
  budget: {usd: 1}
