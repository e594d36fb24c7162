"""`citynav prompts list`, `render`, `diff` and `test`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from citynav_bt.cli.terminal import out
from citynav_bt.cli.trees import Prompts
from citynav_bt.errors import InputError, did_you_mean

commands = typer.Typer(help="List, render, compare and score prompts.")

Name = Annotated[str, Argument(metavar="NAME@N")]


@commands.command("list")
def list_prompts(prompts: Prompts = None) -> None:
    """List every prompt, with the start of its hash."""
    from citynav_bt.api.prompts import PromptLibrary

    library = PromptLibrary(prompts)
    for prompt in map(library.get, library.names()):
        out.print(f"{prompt.name:14} {prompt.sha256[:8]}  {prompt.description}")


@commands.command()
def render(
    name: Name,
    values: Annotated[
        list[str] | None, Option("--set", metavar="VARIABLE=TEXT", help="Fill a variable.")
    ] = None,
    prompts: Prompts = None,
) -> None:
    """Print a prompt's messages. Variables that are not set stay in braces."""
    from citynav_bt.api.prompts import PromptLibrary

    prompt = PromptLibrary(prompts).get(name)
    variables = {variable: f"{{{variable}}}" for variable in prompt.variables}
    for value in values or ():
        variable, equals, text = value.partition("=")
        if not equals:
            raise InputError(f"--set {value}: write VARIABLE=TEXT.")
        if variable not in variables:
            advice = did_you_mean(variable, variables)
            raise InputError(f"{name} has no variable '{variable}'. {advice}")
        variables[variable] = text
    out.print("\n\n".join(f"{who}:\n{text}" for who, text in prompt.render(variables)))
    if prompt.reply:
        out.print(f"\nreply:\n{prompt.reply_in_words}")


@commands.command()
def diff(old: Name, new: Name, prompts: Prompts = None) -> None:
    """Show how two prompts differ."""
    from citynav_bt.api.prompts import PromptLibrary, diff_prompts

    library = PromptLibrary(prompts)
    out.print(diff_prompts(library.get(old), library.get(new)) or "They are the same.")


@commands.command("test")
def score(
    names: Annotated[list[str], Argument(metavar="NAME[@N]...", help="No @N: every version.")],
    cases: Annotated[Path | None, Option(metavar="FILE", show_default="the shipped")] = None,
    models: Annotated[str, Option(metavar="PROFILE", help="local, paper or a file.")] = "local",
    llm: Annotated[str | None, Option(metavar="PROVIDER:MODEL", help="Another model.")] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="One of its `models`.")] = None,
    prompts: Prompts = None,
    timeout: Annotated[float, Option(metavar="SECONDS", min=0.001, help="For each call.")] = 60.0,
    misses: Annotated[bool, Option("--misses", help="Show each imperfect answer.")] = False,
) -> None:
    """Score versions side by side on a file of cases, without flying."""
    from citynav_bt.api.prompts import score_prompts
    from citynav_bt.experiments.tables import Table

    scores = score_prompts(
        names, cases, models=models, llm=llm, model=model, prompts=prompts, timeout_s=timeout
    )
    rows = []
    for result in scores:
        imperfect = [answer for answer in result.answers if answer.score < 1]
        for answer in imperfect if misses else ():
            expected = ", ".join(answer.case.expected)
            given = answer.fault or ", ".join(answer.given)
            out.print(f"{answer.case.title}\n  expected: {expected}")
            out.print(f"  {result.prompt}: {given}")
        unusable = sum(answer.fault is not None for answer in imperfect)
        count = len(result.answers)
        rows.append((result.prompt, count, f"{result.mean:.3f}", count - len(imperfect), unusable))
    out.print(Table(("prompt", "cases", "score", "perfect", "unusable"), rows).render())
