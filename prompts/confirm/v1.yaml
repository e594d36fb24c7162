description: Asks whether the object in a box is what the drone is about to fly to.
messages:
  - human: |-
      This picture is from a drone that follows the instruction: {instruction}
      It is about to take the thing in the magenta box for this: {landmark}
      Say what that thing is, and then whether those words fit it, in kind and in colour.
      Judge only the thing in the box, and not whether the drone has flown the right way.
reply:
  looks_like: {type: text, default: "", description: "What is in the box, in a few words."}
