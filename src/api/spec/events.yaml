# The examples of POST /v1/events. Sent in this order each one is applied, and the other routes' examples build on them.
whole_turn:
  summary: A whole turn in one request
  value:
    - {type: lease.started, conversation_id: c2, turn_id: t1, project_id: shop, user_id: u2, request: Count the open invoices}
    - {type: lease.ended, conversation_id: c2, turn_id: t1, answer: There are 312 open invoices.}
start:
  summary: Start a turn
  value: {type: lease.started, conversation_id: c1, turn_id: t1, project_id: shop, user_id: u1, request: "Why is the VAT line missing?"}
message:
  summary: Save a message
  value: {type: message.saved, conversation_id: c1, message_id: m1, role: user, content: "Why is the VAT line missing?"}
round:
  summary: Say what the agent is doing
  value:
    type: round
    conversation_id: c1
    turn_id: t1
    narration: Reading the exporter
    tool_calls: [{name: read_file, path: src/export.py}]
renew:
  summary: Show that the worker is alive
  value: {type: lease.renewed, conversation_id: c1, turn_id: t1}
ask:
  summary: Ask a question
  value: {type: question.asked, conversation_id: c1, turn_id: t1, wait_id: q1, text: "Which invoice lacks the line?"}
answer:
  summary: The question was answered
  value: {type: question.resolved, conversation_id: c1, turn_id: t1, wait_id: q1}
request_approval:
  summary: Ask for approval
  value: {type: approval.requested, conversation_id: c1, turn_id: t1, wait_id: a1, text: "Edit the exporter?"}
approve:
  summary: The approval was settled
  value: {type: approval.resolved, conversation_id: c1, turn_id: t1, wait_id: a1}
write:
  summary: Report a file that was written
  value: {type: tool.finished, conversation_id: c1, turn_id: t1, tool: write_file, path: src/export.py}
pause:
  summary: Pause the clock
  value: {type: lease.paused, conversation_id: c1, turn_id: t1}
recover:
  summary: Say which waits are open after the host came back
  value: {type: lease.recovered, conversation_id: c1, turn_id: t1, waits: []}
resume:
  summary: Start the clock again
  value: {type: lease.resumed, conversation_id: c1, turn_id: t1}
request_review:
  summary: Ask for a review
  value: {type: review.requested, conversation_id: c1, turn_id: t1, text: Look over the new export}
review:
  summary: The review is done
  value: {type: review.resolved, conversation_id: c1, turn_id: t1}
facts:
  summary: Post figures of your own
  value: {type: turn.metadata, conversation_id: c1, turn_id: t1, kind: facts, facts: {tests_passed: 41}}
usage:
  summary: Add tokens and cost
  value: {type: usage.recorded, conversation_id: c1, turn_id: t1, event_id: call-1, input_tokens: 5200, output_tokens: 340, cost_usd: 0.021}
end:
  summary: End the turn
  value: {type: lease.ended, conversation_id: c1, turn_id: t1, answer: "The filter dropped zero-rated items, so I fixed it."}
rename:
  summary: Name the conversation
  value: {type: conversation.updated, conversation_id: c1, title: The missing VAT line}
end_session:
  summary: End the session, which stores its summary
  value: {type: session.ended, conversation_id: c1}
