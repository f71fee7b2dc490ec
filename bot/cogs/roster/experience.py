"""`/experience`: the modal that awards Experience after a battle, and the button that skips it."""

from discord.app_commands import command, describe

from bot.cogs.pipeline.resolvers import resolve_post_game
from bot.cogs.pipeline.respond import respond_to_interaction
from bot.cogs.pipeline.router import ButtonHandlers, FeatureCog, ModalRoute, ModalRoutes
from bot.cogs.pipeline.submission import Response, Submission
from bot.cogs.roster.payloads import ExperiencePayload, SkipStepPayload
from bot.ledger import access
from bot.ui.context import Interaction, ViewContext, get_caller, get_campaign, load_view_context
from bot.ui.modals import (
    ModalField,
    ModalValues,
    build_checkbox_field,
    build_checkbox_group_field,
    build_modal,
    build_select_field,
    build_text_field,
    format_modal_title,
)
from bot.ui.options import RETINUE_DESCRIPTION, RetinueOption
from bot.ui.payloads import PostGameRef
from bot.ui.replies import Modal
from rules import limits
from rules.actions.aftermath import check_experience_due
from rules.errors import ActionRejectedError
from rules.model.actions import AwardExperience, SkipStep
from rules.model.campaign import Campaign, Retinue
from rules.model.post_game import PostGame
from rules.model.preconditions import NO_PRECONDITIONS
from rules.model.scenario import Scenario
from rules.names import split_names
from rules.text import format_list, normalize_name

_MAX_FIELDS = 5  # in one modal
_MAX_NAME_LIST_LENGTH = limits.MAX_FIGHTERS * (limits.MAX_NAME_LENGTH + len(", "))
_UNLISTED_FELLED_HINT = "They gain +3. If they went Out of Action too, list them first with /fighter add."
_FELLED_HINT = "Put an enemy Leader Out of Action by a direct action: a further +2."
_OUT_OF_ACTION_HINT = "Everyone else who fought gains +1."
_NEW_FIGHTERS_HINT = "Names with commas between. They join your roster."


class ExperienceCog(FeatureCog):
    @command()
    @describe(retinue=RETINUE_DESCRIPTION)
    async def experience(self, interaction: Interaction, retinue: RetinueOption = None) -> None:
        """Award Experience for your latest battle that has had none."""
        await respond_to_interaction(interaction, open_current_experience_modal(interaction, retinue))

    @staticmethod
    def get_button_handlers() -> ButtonHandlers:
        return {SkipStepPayload: skip_step}

    @staticmethod
    def get_modal_routes() -> ModalRoutes:
        return {ExperiencePayload: ModalRoute(build_experience_modal, submit_experience_modal)}


async def open_current_experience_modal(interaction: Interaction, retinue_name: str | None) -> Modal:
    campaign = await get_campaign(interaction)
    retinue = access.resolve_playable_retinue(campaign, get_caller(interaction), retinue_name, NO_PRECONDITIONS)
    if not retinue:
        raise ActionRejectedError("Experience follows a battle, and you have fought none this season.\nUse /survive.")
    post_game = retinue.post_game
    if not post_game.experience_due:
        for earlier_post_game, step in retinue.get_pending_steps():
            if step == "Experience":
                post_game = earlier_post_game
    return _build_award_modal(campaign, retinue, post_game)


def build_experience_modal(payload: ExperiencePayload, context: ViewContext) -> Modal:
    retinue, post_game = resolve_post_game(context, payload.post_game_ref)
    return _build_award_modal(context.campaign, retinue, post_game)


def _build_award_modal(campaign: Campaign, retinue: Retinue, post_game: PostGame) -> Modal:
    """Build the Experience modal for `post_game`: checkboxes if `retinue` has a full roster, otherwise text inputs."""
    check_experience_due(retinue, post_game)
    fields = (
        _build_roster_fields(retinue, post_game) if retinue.has_full_roster else _build_name_fields(retinue, post_game)
    )
    title = "Experience"
    if post_game is not retinue.post_game:
        title = f"Experience for #{post_game.id}"
        # The skip checkbox replaces a roster's last field, which is used least. Every name field is essential.
        if retinue.has_full_roster or len(fields) < _MAX_FIELDS:
            skip_field = build_checkbox_field("skip", "Skip this battle's Experience", "Nothing is awarded.")
            fields = [*fields[: _MAX_FIELDS - 1], skip_field]
    return build_modal(
        format_modal_title(title, retinue),
        ExperiencePayload(PostGameRef.from_post_game(campaign, retinue, post_game)),
        *fields[:_MAX_FIELDS],
    )


def _build_roster_fields(retinue: Retinue, post_game: PostGame) -> list[ModalField]:
    roster = {fighter.id: fighter.name for fighter in retinue.fighters}
    participants = {fighter.id: fighter.name for fighter in retinue.fighters if fighter.id not in post_game.absent}
    if not participants:
        participants = roster  # Discord rejects a select menu with no options.
    absent_names = [name for fighter, name in roster.items() if fighter in post_game.absent]
    hint = f"Already left out, as new or made to miss it: {format_list(absent_names)}" if absent_names else None
    out_of_action_hint = _OUT_OF_ACTION_HINT
    scenario_fields = []
    if post_game.scenario and post_game.scenario.experience:
        label, scenario_hint = _format_scenario_field_text(post_game.scenario)
        scenario_fields.append(build_checkbox_group_field("scenario", label, scenario_hint, options=participants))
        out_of_action_hint += " If a fighter is missing, use /fighter add first."  # a name field does not fit
    return [
        build_checkbox_group_field("down", "Went Out of Action", out_of_action_hint, options=participants),
        build_checkbox_group_field("felled", "Felled an enemy Leader", _FELLED_HINT, options=participants),
        *scenario_fields,
        build_select_field("absent", "Did not fight", hint, options=participants, allow_multiple=True),
        build_text_field("unlisted", "Not listed: left standing", _NEW_FIGHTERS_HINT, max_length=_MAX_NAME_LIST_LENGTH),
        build_text_field(
            "unlisted_felled",
            "Not listed: felled an enemy Leader",
            _UNLISTED_FELLED_HINT,
            max_length=_MAX_NAME_LIST_LENGTH,
        ),
    ]


def _format_scenario_field_text(scenario: Scenario) -> tuple[str, str]:
    """Return the label and the hint of the field for the additional Experience of `scenario`."""
    label = scenario.experience_for or "Earned the scenario's Experience"
    return label, f"{scenario.name}: a further +{scenario.experience}."


def _build_name_fields(retinue: Retinue, post_game: PostGame) -> list[ModalField]:
    roster = {fighter.id: fighter.name for fighter in retinue.fighters}
    label = "Who else fought?" if roster else "Who fought?"
    hint = f"Commas between. Already listed: {format_list(roster.values())}" if roster else _NEW_FIGHTERS_HINT
    fields = [
        build_text_field("unlisted", label, hint, max_length=_MAX_NAME_LIST_LENGTH),
        build_text_field(
            "unlisted_down", "Who went Out of Action?", _OUT_OF_ACTION_HINT, max_length=_MAX_NAME_LIST_LENGTH
        ),
        build_text_field(
            "unlisted_felled", "Who felled an enemy Leader?", _FELLED_HINT, max_length=_MAX_NAME_LIST_LENGTH
        ),
    ]
    if post_game.scenario and post_game.scenario.experience:
        label, hint = _format_scenario_field_text(post_game.scenario)
        hint = f"{hint} Names with commas between."
        fields.append(build_text_field("unlisted_scenario", label, hint, max_length=_MAX_NAME_LIST_LENGTH))
    if roster:
        fields.append(build_select_field("absent", "Did not fight", options=roster, allow_multiple=True))
    return fields


async def submit_experience_modal(
    payload: ExperiencePayload, interaction: Interaction, values: ModalValues
) -> Response:
    retinue, post_game = resolve_post_game(await load_view_context(interaction), payload.post_game_ref)
    participants = split_names(values.get_text("unlisted"), retinue.find_fighter)

    def is_known_name(name: str) -> bool:
        return bool(retinue.find_fighter(name)) or normalize_name(name) in map(normalize_name, participants)

    action = AwardExperience(
        absent=values.get_ids("absent"),
        out_of_action=(*values.get_ids("down"), *split_names(values.get_text("unlisted_down"), is_known_name)),
        felled_leader=(*values.get_ids("felled"), *split_names(values.get_text("unlisted_felled"), is_known_name)),
        unlisted=participants,
        post_game=post_game.key,
        scenario_earners=(
            *values.get_ids("scenario"),
            *split_names(values.get_text("unlisted_scenario"), is_known_name),
        ),
    )
    if not values.is_checked("skip"):
        return Submission(action, retinue.id)
    if action.out_of_action or action.felled_leader or action.scenario_earners or action.unlisted:
        raise ActionRejectedError("Either name fighters or tick Skip, not both.")
    return Submission(SkipStep(post_game=post_game.key, step="Experience"), retinue.id)


async def skip_step(payload: SkipStepPayload, interaction: Interaction) -> Submission:
    retinue, post_game = resolve_post_game(await load_view_context(interaction), payload.post_game_ref)
    return Submission(SkipStep(post_game=post_game.key, step=payload.step), retinue.id)
