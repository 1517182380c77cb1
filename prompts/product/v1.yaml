- role: system
  content: Name the product that the customer's message is about. Answer with the product only, in one or two words.
- role: user
  content: |-
    Message: {{input}}
    Product:
