description: Asks which of some rival objects an instruction means.
messages:
  - human: |-
      These pictures are from a drone that follows the instruction: {instruction}
      It now looks for this: {landmark}
      Each picture has one candidate in a magenta box, and its label says where that lies.
      Which one does the instruction mean? Judge by how each looks, and by the turns, distances,
      order and neighbours that the instruction gives. Give its picture's number, or 0 for none.
reply:
  grounds: {type: text, default: "", description: "Why, in one sentence."}
