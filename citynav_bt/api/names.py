"""The names that `citynav_bt.api` gives."""

from citynav_bt.api.city import city_episodes, city_map, convert_map2seq
from citynav_bt.api.comparing import (
    Comparison,
    compare,
    comparison_page,
    forecast_sweep,
    sweep,
    sweep_splits,
)
from citynav_bt.api.doctor import diagnose
from citynav_bt.api.memory import (
    build_memory,
    forecast_build,
    memory_info,
    merge_memories,
    plot_memory,
)
from citynav_bt.api.plans import Plan, read_plans
from citynav_bt.api.policies import train_policy, train_waypoints
from citynav_bt.api.prompts import PromptLibrary, diff_prompts, score_prompts
from citynav_bt.api.report import (
    add_streets,
    export_animation,
    export_cloud,
    export_failures,
    give_causes,
    serve_report,
    write_report,
)
from citynav_bt.api.running import EpisodeResult, Progress, Run, forecast_run, open_run, run
from citynav_bt.api.scoring import action_frequencies, score
from citynav_bt.api.serve import serve_city
from citynav_bt.api.tables import export_figure, results_table
from citynav_bt.api.training import train_calibration, train_reader
from citynav_bt.api.trees import (
    describe_nodes,
    draw_mermaid,
    draw_text,
    init_workspace,
    load_tree,
    shipped_trees,
    tree_schema,
)
from citynav_bt.benchmark import Episode, load_episodes
from citynav_bt.errors import CityNavError, InputError, OutageError
from citynav_bt.memory import SurveyOptions
from citynav_bt.models.cache import CallCache
from citynav_bt.sim import SimOptions

__all__ = [
    "CallCache",
    "CityNavError",
    "Comparison",
    "Episode",
    "EpisodeResult",
    "InputError",
    "OutageError",
    "Plan",
    "Progress",
    "PromptLibrary",
    "Run",
    "SimOptions",
    "SurveyOptions",
    "action_frequencies",
    "add_streets",
    "build_memory",
    "city_episodes",
    "city_map",
    "compare",
    "comparison_page",
    "convert_map2seq",
    "describe_nodes",
    "diagnose",
    "diff_prompts",
    "draw_mermaid",
    "draw_text",
    "export_animation",
    "export_cloud",
    "export_failures",
    "export_figure",
    "forecast_build",
    "forecast_run",
    "forecast_sweep",
    "give_causes",
    "init_workspace",
    "load_episodes",
    "load_tree",
    "memory_info",
    "merge_memories",
    "open_run",
    "plot_memory",
    "read_plans",
    "results_table",
    "run",
    "score",
    "score_prompts",
    "serve_city",
    "serve_report",
    "shipped_trees",
    "sweep",
    "sweep_splits",
    "train_calibration",
    "train_policy",
    "train_reader",
    "train_waypoints",
    "tree_schema",
    "write_report",
]
