description: Lists an instruction's landmarks in flying order, taught by examples in place of rules.
messages:
  - system: List the physical things that the drone flies to, past or over, in flying order.
  - human: "Instruction: rise a bit, cross the moat and stop by the red bins near the gym"
  - ai: '{{"landmarks": ["moat", "red bins"]}}'
  - human: "Instruction: Before you go to the kiln, pass the tall fir. At the kiln, take care and land."
  - ai: '{{"landmarks": ["tall fir", "kiln"]}}'
  - human: "Instruction: {instruction}"
