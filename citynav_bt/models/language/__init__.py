"""Language and vision-language models, behind LangChain's chat interface."""
