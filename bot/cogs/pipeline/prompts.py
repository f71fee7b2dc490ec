"""The private reply to a `ConfirmationRequired` from a rule or a handler."""

from discord import ButtonStyle
from msgspec.structs import replace

from bot.cogs.pipeline.rejections import build_rejection_reply
from bot.cogs.pipeline.submission import Submission
from bot.cogs.roster.payloads import ChooseFighterPayload
from bot.cogs.survival.payloads import SurvivalDraftPayload
from bot.ledger import access
from bot.ui.context import Interaction, get_caller, get_campaign
from bot.ui.custom_ids import ComponentPayload
from bot.ui.payloads import ConfirmationPayload
from bot.ui.replies import Button, Reply
from rules.model.campaign import Campaign
from rules.model.confirmation import ConfirmationRequired, FighterModalRequest, SurvivalModalRequest
from rules.model.preconditions import NO_PRECONDITIONS, ConfirmationTopic


async def build_confirmation_reply(
    interaction: Interaction, confirmation: ConfirmationRequired, submission: Submission | None
) -> Reply:
    """Return the question with a button for each choice. `submission` is the action that raised it, if one did."""
    campaign = await get_campaign(interaction)
    owner = submission.owner if submission else None
    retinue_id = confirmation.retinue_id
    if submission and submission.action.for_retinue:
        # The caller's default retinue can change before they answer, so the buttons name this one.
        caller = get_caller(interaction)
        retinue = access.resolve_action_retinue(campaign, caller, submission.action, submission.retinue, owner)
        retinue_id = retinue.id if retinue else None
    preconditions = replace(
        submission.preconditions if submission else NO_PRECONDITIONS,
        season_token=campaign.season_token or None,
        seen=campaign.last_entry_number,
    )
    answered = replace(preconditions, answered=(*preconditions.answered, *confirmation.topics))

    reply = await build_rejection_reply(interaction, confirmation)
    buttons = []
    for choice in confirmation.choices:
        payload: ComponentPayload
        match choice.request:
            case SurvivalModalRequest():
                payload = replace(
                    _build_draft(campaign, choice.request, preconditions.answered),
                    season_token=preconditions.season_token,
                    retinue=retinue_id,
                    player=owner,
                    last_seen_entry=preconditions.seen,
                )
            case FighterModalRequest(item=item):
                assert retinue_id
                payload = ChooseFighterPayload(season_token=campaign.season_token, retinue=retinue_id, item=item)
            case action:
                payload = ConfirmationPayload(action=action, retinue=retinue_id, preconditions=answered, owner=owner)
        buttons.append(
            Button(choice.label, payload, ButtonStyle.danger if choice.is_destructive else ButtonStyle.primary)
        )
    reply.buttons = buttons
    return reply


def _build_draft(
    campaign: Campaign, request: SurvivalModalRequest, answered: tuple[ConfirmationTopic, ...]
) -> SurvivalDraftPayload:
    """Return the draft for `request`. An edited roll keeps only earlier answers, so it is checked again."""
    if request.roll:
        return replace(SurvivalDraftPayload.from_action(request.roll, campaign), answered=answered)
    return SurvivalDraftPayload(battle=request.battle, answered=(ConfirmationTopic.BATTLE,))
