// The Preview follows new messages only while it is scrolled to the very bottom, and never follows an edit.
// This scrolls each response into view once it is rendered.
{
  const timeline = document.getElementById("channel-timeline");
  let lastActionKey = null;

  const scrollToResponse = () => {
    const { ready, lastAction, viewerId } = window.simcordPreview;
    const viewKey = `${viewerId} ${ui.channelName.textContent} `;
    const actionKey = `${viewKey}${lastAction?.correlation}`;
    if (!ready || actionKey === lastActionKey) return;
    const isNewView = !lastActionKey?.startsWith(viewKey);
    lastActionKey = actionKey;
    if (isNewView) {
      timeline.scrollTop = timeline.scrollHeight;
      return;
    }

    const response = lastAction?.outcomes?.findLast((outcome) => outcome.messageId);
    const message = response && timeline.querySelector(`[data-message-id="${response.messageId}"]`);
    if (!message) return;
    const view = timeline.getBoundingClientRect();
    const card = message.getBoundingClientRect();
    // Align a message taller than the viewport to its top, unless it was edited: edits append to the bottom.
    const alignToTop = card.height > view.height && response.kind !== "source_edit";
    timeline.scrollTop += alignToTop ? card.top - view.top : card.bottom - view.bottom;
  };

  // aria-busy is set during rendering, and the page is ready one frame later.
  new MutationObserver(() => requestAnimationFrame(scrollToResponse)).observe(document.getElementById("preview-app"), {
    attributeFilter: ["aria-busy"],
  });
}

// Adds a select menu of `channelNames` to the channel header. `ui` and `dispatch` belong to the Preview's app.js.
function addChannelPicker(channelNames) {
  const picker = document.createElement("select");
  picker.ariaLabel = "Channel";
  picker.append(...channelNames.map((name) => new Option(`#${name}`, name)));
  picker.addEventListener("change", () => {
    dispatch("viewer", { viewer_id: ui.viewer.value, channel_name: picker.value });
  });

  const label = document.createElement("label");
  label.className = "viewer-control channel-picker";
  label.append("Channel", picker);
  document.querySelector(".channel-header").append(label);
}
