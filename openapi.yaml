openapi: 3.1.0
info:
  title: turnline
  version: 0.2.0
  description: |-
    The service behind an AI agent's conversation list. Hosts post events; turnline keeps each row's state, running time, headline, files, outcome and session summaries true.

    Every error is `application/problem+json`. Request bodies may be sent with `Content-Encoding: gzip`. Later releases may add routes, fields, event types and listed values, so tolerate ones you do not know.
  license:
    name: MIT OR Apache-2.0
    identifier: MIT OR Apache-2.0
paths:
  /v1/events:
    post:
      tags:
      - Events
      summary: Send events
      description: |-
        Takes one event, a JSON array or NDJSON, whatever the `Content-Type`: at most 10,000 events and 32 MiB. The request
        is stored whole or not at all, and the reply comes after the durable commit. Sending an event again is safe if it
        has an `at` or an `event_id`.
      operationId: post_events
      parameters:
      - name: backfill
        in: query
        description: Stores the events as history, with no model call, attention, unread mark or webhook.
        required: false
        schema:
          type: boolean
      responses:
        '200':
          description: Stored.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Results'
              example:
                results:
                - status: applied
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '408':
          $ref: '#/components/responses/Timeout'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedEncoding'
        '422':
          $ref: '#/components/responses/InvalidEvent'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/StorageFull'
      security:
      - bearer:
        - ingest
      x-scope: ingest
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
              - $ref: '#/components/schemas/Event'
              - type: array
                items:
                  $ref: '#/components/schemas/Event'
            examples:
              whole_turn:
                summary: A whole turn in one request
                value:
                - type: lease.started
                  conversation_id: c2
                  turn_id: t1
                  project_id: shop
                  user_id: u2
                  request: Count the open invoices
                - type: lease.ended
                  conversation_id: c2
                  turn_id: t1
                  answer: There are 312 open invoices.
              start:
                summary: Start a turn
                value:
                  type: lease.started
                  conversation_id: c1
                  turn_id: t1
                  project_id: shop
                  user_id: u1
                  request: Why is the VAT line missing?
              message:
                summary: Save a message
                value:
                  type: message.saved
                  conversation_id: c1
                  message_id: m1
                  role: user
                  content: Why is the VAT line missing?
              round:
                summary: Say what the agent is doing
                value:
                  type: round
                  conversation_id: c1
                  turn_id: t1
                  narration: Reading the exporter
                  tool_calls:
                  - name: read_file
                    path: src/export.py
              renew:
                summary: Show that the worker is alive
                value:
                  type: lease.renewed
                  conversation_id: c1
                  turn_id: t1
              ask:
                summary: Ask a question
                value:
                  type: question.asked
                  conversation_id: c1
                  turn_id: t1
                  wait_id: q1
                  text: Which invoice lacks the line?
              answer:
                summary: The question was answered
                value:
                  type: question.resolved
                  conversation_id: c1
                  turn_id: t1
                  wait_id: q1
              request_approval:
                summary: Ask for approval
                value:
                  type: approval.requested
                  conversation_id: c1
                  turn_id: t1
                  wait_id: a1
                  text: Edit the exporter?
              approve:
                summary: The approval was settled
                value:
                  type: approval.resolved
                  conversation_id: c1
                  turn_id: t1
                  wait_id: a1
              write:
                summary: Report a file that was written
                value:
                  type: tool.finished
                  conversation_id: c1
                  turn_id: t1
                  tool: write_file
                  path: src/export.py
              pause:
                summary: Pause the clock
                value:
                  type: lease.paused
                  conversation_id: c1
                  turn_id: t1
              recover:
                summary: Say which waits are open after the host came back
                value:
                  type: lease.recovered
                  conversation_id: c1
                  turn_id: t1
                  waits: []
              resume:
                summary: Start the clock again
                value:
                  type: lease.resumed
                  conversation_id: c1
                  turn_id: t1
              request_review:
                summary: Ask for a review
                value:
                  type: review.requested
                  conversation_id: c1
                  turn_id: t1
                  text: Look over the new export
              review:
                summary: The review is done
                value:
                  type: review.resolved
                  conversation_id: c1
                  turn_id: t1
              facts:
                summary: Post figures of your own
                value:
                  type: turn.metadata
                  conversation_id: c1
                  turn_id: t1
                  kind: facts
                  facts:
                    tests_passed: 41
              usage:
                summary: Add tokens and cost
                value:
                  type: usage.recorded
                  conversation_id: c1
                  turn_id: t1
                  event_id: call-1
                  input_tokens: 5200
                  output_tokens: 340
                  cost_usd: 0.021
              end:
                summary: End the turn
                value:
                  type: lease.ended
                  conversation_id: c1
                  turn_id: t1
                  answer: The filter dropped zero-rated items, so I fixed it.
              rename:
                summary: Name the conversation
                value:
                  type: conversation.updated
                  conversation_id: c1
                  title: The missing VAT line
              end_session:
                summary: End the session, which stores its summary
                value:
                  type: session.ended
                  conversation_id: c1
  /v1/conversations/{conversation_id}/turns/{turn_id}/metadata:
    post:
      tags:
      - Events
      summary: Post a finished line, facts or an outcome
      description: The same as a `turn.metadata` event. An outcome that is posted for an unknown turn makes a finished row.
      operationId: post_metadata
      parameters:
      - name: conversation_id
        in: path
        description: The conversation's id, percent-encoded.
        required: true
        schema:
          $ref: '#/components/schemas/Id'
        example: c1
      - name: turn_id
        in: path
        description: The turn's id, percent-encoded.
        required: true
        schema:
          $ref: '#/components/schemas/Id'
        example: t1
      - name: backfill
        in: query
        description: Stores the events as history, with no model call, attention, unread mark or webhook.
        required: false
        schema:
          type: boolean
      responses:
        '200':
          description: Stored.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Results'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '408':
          $ref: '#/components/responses/Timeout'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedEncoding'
        '422':
          $ref: '#/components/responses/InvalidEvent'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/StorageFull'
      security:
      - bearer:
        - ingest
      x-scope: ingest
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Metadata'
            example:
              kind: outcome
              text: Put the VAT line back in the export
  /v1/conversations:
    get:
      tags:
      - Conversations
      summary: List conversations
      description: |-
        Newest first, by `updated_at`. No message body is read unless `detail_id` asks for it. Those bodies share a bound of
        64 MiB, beyond which a row's `messages` has a `next_cursor` for the messages route.
      operationId: list_conversations
      parameters:
      - name: project_id
        in: query
        description: Only this project's rows.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: user_id
        in: query
        description: Only this user's rows.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: task_id
        in: query
        description: Only conversations with a turn of this task.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: state
        in: query
        description: A comma list of states, such as `running,waiting`.
        required: false
        schema:
          type: string
      - name: origin
        in: query
        description: A comma list of origins, such as `web,hook`.
        required: false
        schema:
          type: string
      - name: archived
        in: query
        description: Whether to list archived rows. The default is false, or any with `attention=true`.
        required: false
        schema:
          type: string
          enum:
          - 'false'
          - 'true'
          - any
      - name: attention
        in: query
        description: Only rows that need a person, or only those that do not.
        required: false
        schema:
          type: boolean
      - name: pinned
        in: query
        description: Only pinned rows, or only the others.
        required: false
        schema:
          type: boolean
      - name: tag
        in: query
        description: Only rows with this tag. Repeat it for rows that have all of several.
        required: false
        schema:
          type: array
          items:
            type: string
      - name: unread
        in: query
        description: Only rows that the reader has not read, or only the others. It needs a viewer token or `reader`.
        required: false
        schema:
          type: boolean
      - name: since
        in: query
        description: Only rows whose `updated_at` is this or later.
        required: false
        schema:
          type: string
      - name: until
        in: query
        description: Only rows whose `updated_at` is before this.
        required: false
        schema:
          type: string
      - name: q
        in: query
        description: Plain words. Each must begin a word of a title, an id, a request, a reply or an outcome.
        required: false
        schema:
          type: string
      - name: sort
        in: query
        description: '`attention` puts the rows that need a person first, the most urgent on top.'
        required: false
        schema:
          type: string
          enum:
          - updated
          - attention
      - name: detail_id
        in: query
        description: Up to 20 rows that also get their first 500 messages.
        required: false
        schema:
          type: array
          items:
            type: string
      - name: reader
        in: query
        description: The user whose read marks count. A viewer token always has its own user's.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: limit
        in: query
        description: How many items at most.
        required: false
        schema:
          type: integer
          format: int32
          default: 50
          maximum: 500
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - name: locale
        in: query
        description: The language of `subtitle`, `meta` and `display`, such as en, hu or zh. It beats `Accept-Language`.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: A page of rows.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RowPage'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - bearer:
        - read
      x-scope: read
  /v1/conversations/{conversation_id}:
    get:
      tags:
      - Conversations
      summary: Get a conversation's row
      operationId: get_conversation
      parameters:
      - name: conversation_id
        in: path
        description: The conversation's id, percent-encoded.
        required: true
        schema:
          $ref: '#/components/schemas/Id'
        example: c1
      - name: reader
        in: query
        description: The user whose read marks count. A viewer token always has its own user's.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: locale
        in: query
        description: The language of `subtitle`, `meta` and `display`, such as en, hu or zh. It beats `Accept-Language`.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: The row.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Row'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - bearer:
        - read
      x-scope: read
    patch:
      tags:
      - Conversations
      summary: Edit a conversation
      description: |-
        Changes the fields that are given, and answers with the row. A viewer token with the claim `edit` may edit the rows
        of its own user, but not move them.
      operationId: edit_conversation
      parameters:
      - name: conversation_id
        in: path
        description: The conversation's id, percent-encoded.
        required: true
        schema:
          $ref: '#/components/schemas/Id'
        example: c1
      - name: reader
        in: query
        description: The user whose read marks count. A viewer token always has its own user's.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: locale
        in: query
        description: The language of `subtitle`, `meta` and `display`, such as en, hu or zh. It beats `Accept-Language`.
        required: false
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Edit'
            example:
              title: VAT export
              pinned: true
              tags:
              - billing
        required: true
      responses:
        '200':
          description: The row as it now stands.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Row'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '408':
          $ref: '#/components/responses/Timeout'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedEncoding'
        '422':
          $ref: '#/components/responses/InvalidEvent'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/StorageFull'
      security:
      - bearer:
        - ingest
      x-scope: ingest
    delete:
      tags:
      - Conversations
      summary: Delete a conversation
      description: |-
        Its turns, messages, summaries, jobs and share of the totals go too. Its late events are ignored for 7 days, unless
        a start, a posted outcome or a `conversation.updated` dated after the deletion begins it afresh. A viewer token with
        the claim `edit` may delete the rows of its own user.
      operationId: delete_conversation
      parameters:
      - name: conversation_id
        in: path
        description: The conversation's id, percent-encoded.
        required: true
        schema:
          $ref: '#/components/schemas/Id'
        example: c2
      responses:
        '204':
          description: Deleted.
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/StorageFull'
      security:
      - bearer:
        - admin
      x-scope: admin
  /v1/conversations/{conversation_id}/read:
    post:
      tags:
      - Conversations
      summary: Mark a conversation read
      description: |-
        Marks the row read as it stands, for a viewer token's user or else for `reader`. It turns unread again when a wait
        opens, a turn ends or an outcome arrives.
      operationId: mark_read
      parameters:
      - name: conversation_id
        in: path
        description: The conversation's id, percent-encoded.
        required: true
        schema:
          $ref: '#/components/schemas/Id'
        example: c1
      - name: reader
        in: query
        description: Who has read it. A viewer token always reads as its own user.
        required: false
        schema:
          type: string
        example: u1
      - name: locale
        in: query
        description: The language of `subtitle`, `meta` and `display`, such as en, hu or zh. It beats `Accept-Language`.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: The row as it now stands.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Row'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/StorageFull'
      security:
      - bearer:
        - read
      x-scope: read
  /v1/conversations/{conversation_id}/messages:
    get:
      tags:
      - Conversations
      summary: List a conversation's messages
      description: Oldest first, by `at` and then by receipt. A page ends early once its bodies reach 64 MiB.
      operationId: list_messages
      parameters:
      - name: conversation_id
        in: path
        description: The conversation's id, percent-encoded.
        required: true
        schema:
          $ref: '#/components/schemas/Id'
        example: c1
      - name: limit
        in: query
        description: How many items at most.
        required: false
        schema:
          type: integer
          format: int32
          default: 50
          maximum: 500
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: A page of messages.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MessagePage'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - bearer:
        - read
      x-scope: read
  /v1/durations:
    get:
      tags:
      - Conversations
      summary: Get a total
      description: For exactly one of `conversation_id` and `project_id`. An unknown one is a complete zero.
      operationId: get_durations
      parameters:
      - name: conversation_id
        in: query
        description: The conversation to total.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: project_id
        in: query
        description: The project to total.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
        example: shop
      - name: limit
        in: query
        description: How many items at most.
        required: false
        schema:
          type: integer
          format: int32
          default: 50
          maximum: 500
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - name: locale
        in: query
        description: The language of `subtitle`, `meta` and `display`, such as en, hu or zh. It beats `Accept-Language`.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: The total, and a page of its tasks.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Durations'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - bearer:
        - read
      x-scope: read
  /v1/stream:
    get:
      tags:
      - Conversations
      summary: Follow changes
      description: |-
        Server-sent events, in commit order. Once the response headers are out no change is missed, though a client that is
        behind gets only each row's newest state. A comment goes out every 15 s.

        | event | data |
        | --- | --- |
        | `conversation.row` | `Row`: the whole row, after any change |
        | `conversation.turn_metadata` | `TurnMetadata`: the row's line, facts or outcome changed |
        | `conversation.deleted` | `Deleted`; also when a row leaves the filter or the token's reach |
        | `durations` | `Durations` for the `conversation_id` or `project_id` filter, when a clock starts or stops |
        | `reset` | `{}`: changes were missed, so list again. The stream goes on |
        | `unavailable` | `Problem`, in place of a 503 for a client that sends `Accept: text/event-stream`. The stream ends, and an `EventSource` tries again |
      operationId: get_stream
      parameters:
      - name: project_id
        in: query
        description: Only this project's rows.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: user_id
        in: query
        description: Only this user's rows.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: conversation_id
        in: query
        description: Only this conversation.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: cursor
        in: query
        description: A list's `stream_cursor`. The changes since then come first.
        required: false
        schema:
          type: string
      - name: access_token
        in: query
        description: A viewer token, for clients that cannot send headers. The stream closes at its `exp`.
        required: false
        schema:
          type: string
      - name: Last-Event-ID
        in: header
        description: The last `id` received. It beats `cursor`.
        required: false
        schema:
          type: string
      - name: reader
        in: query
        description: The user whose read marks count. A viewer token always has its own user's.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: locale
        in: query
        description: The language of `subtitle`, `meta` and `display`, such as en, hu or zh. It beats `Accept-Language`.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: The stream.
          content:
            text/event-stream:
              schema:
                $ref: '#/components/schemas/StreamEvent'
              example: |+
                event: conversation.deleted
                id: 5f3a9c1e-812
                data: {"id":"c1"}

        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - bearer:
        - read
      x-scope: read
  /v1/conversations/{conversation_id}/turns:
    get:
      tags:
      - Turns
      summary: List a conversation's turns
      description: Newest first, by when each left the queue. A page ends early once its texts reach 10 MiB.
      operationId: list_turns
      parameters:
      - name: conversation_id
        in: path
        description: The conversation's id, percent-encoded.
        required: true
        schema:
          $ref: '#/components/schemas/Id'
        example: c1
      - name: limit
        in: query
        description: How many items at most.
        required: false
        schema:
          type: integer
          format: int32
          default: 50
          maximum: 500
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - name: locale
        in: query
        description: The language of `subtitle`, `meta` and `display`, such as en, hu or zh. It beats `Accept-Language`.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: A page of turns.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TurnPage'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - bearer:
        - read
      x-scope: read
  /v1/conversations/{conversation_id}/turns/{turn_id}:
    get:
      tags:
      - Turns
      summary: Get a turn, with its reply and its timeline
      operationId: get_turn
      parameters:
      - name: conversation_id
        in: path
        description: The conversation's id, percent-encoded.
        required: true
        schema:
          $ref: '#/components/schemas/Id'
        example: c1
      - name: turn_id
        in: path
        description: The turn's id, percent-encoded.
        required: true
        schema:
          $ref: '#/components/schemas/Id'
        example: t1
      - name: locale
        in: query
        description: The language of `subtitle`, `meta` and `display`, such as en, hu or zh. It beats `Accept-Language`.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: The turn.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Turn'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - bearer:
        - read
      x-scope: read
  /v1/conversations/{conversation_id}/turns/{turn_id}/headlines:
    get:
      tags:
      - Turns
      summary: List a turn's headlines
      description: 'The last `limit` that the row showed, oldest first: no pins, and no line twice in a row.'
      operationId: list_headlines
      parameters:
      - name: conversation_id
        in: path
        description: The conversation's id, percent-encoded.
        required: true
        schema:
          $ref: '#/components/schemas/Id'
        example: c1
      - name: turn_id
        in: path
        description: The turn's id, percent-encoded.
        required: true
        schema:
          $ref: '#/components/schemas/Id'
        example: t1
      - name: limit
        in: query
        description: How many of the latest; 50 by default.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 500
          minimum: 1
      responses:
        '200':
          description: The trail.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/HeadlinePage'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - bearer:
        - read
      x-scope: read
  /v1/summaries:
    get:
      tags:
      - Sessions
      summary: List session summaries
      description: Newest first.
      operationId: list_summaries
      parameters:
      - name: conversation_id
        in: query
        description: Only this conversation's.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: project_id
        in: query
        description: Only this project's.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: user_id
        in: query
        description: Only this user's.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: q
        in: query
        description: Plain words. Each must begin a word of the six fields.
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: How many items at most.
        required: false
        schema:
          type: integer
          format: int32
          default: 50
          maximum: 500
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: A page of summaries.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SummaryPage'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - bearer:
        - read
      x-scope: read
  /v1/context:
    get:
      tags:
      - Sessions
      summary: Get context for a new session
      description: |-
        A project's latest sessions as Markdown, introduced as notes and not as instructions. Sessions that have not ended
        are marked as still open, and those in which nothing was done or learned are left out.
      operationId: get_context
      parameters:
      - name: project_id
        in: query
        description: 'The project. Without it, as for a hook: the token''s one project, else `cwd`.'
        required: false
        schema:
          $ref: '#/components/schemas/Id'
        example: shop
      - name: cwd
        in: query
        description: The new session's directory.
        required: false
        schema:
          type: string
      - name: user_id
        in: query
        description: Only this user's sessions.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: exclude
        in: query
        description: A conversation whose open session is left out, usually the caller's own.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: q
        in: query
        description: Plain words. Sessions that match come first.
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: How many sessions at most.
        required: false
        schema:
          type: integer
          format: int32
          default: 5
          maximum: 500
          minimum: 1
      - name: max_chars
        in: query
        description: The text's greatest length. Older sessions shrink to a line, and then go.
        required: false
        schema:
          type: integer
          format: int32
          default: 6000
          maximum: 1000000
          minimum: 1
      - name: format
        in: query
        description: '`text` gives the bare text.'
        required: false
        schema:
          type: string
          enum:
          - json
          - text
      responses:
        '200':
          description: The context.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Context'
            text/plain:
              schema:
                type: string
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - bearer:
        - read
      x-scope: read
  /v1/summaries/{summary_id}:
    get:
      tags:
      - Sessions
      summary: Get a session summary
      operationId: get_summary
      parameters:
      - name: summary_id
        in: path
        description: The summary's id, from the list of summaries.
        required: true
        schema:
          $ref: '#/components/schemas/Id'
        example: SUMMARY_ID
      responses:
        '200':
          description: The summary.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Summary'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - bearer:
        - read
      x-scope: read
    patch:
      tags:
      - Sessions
      summary: Correct a session summary
      description: Changes the fields that are given. The provenance becomes `edited`, and no model overwrites it afterwards.
      operationId: edit_summary
      parameters:
      - name: summary_id
        in: path
        description: The summary's id, from the list of summaries.
        required: true
        schema:
          $ref: '#/components/schemas/Id'
        example: SUMMARY_ID
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SummaryEdit'
            example:
              learned: Staging listens on port 9090.
        required: true
      responses:
        '200':
          description: The summary as it now stands.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Summary'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '408':
          $ref: '#/components/responses/Timeout'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedEncoding'
        '422':
          $ref: '#/components/responses/InvalidEvent'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/StorageFull'
      security:
      - bearer:
        - admin
      x-scope: admin
    delete:
      tags:
      - Sessions
      summary: Delete a session summary
      description: Its conversation stays. Its turns still count as covered, so they appear in no context and in no later summary.
      operationId: delete_summary
      parameters:
      - name: summary_id
        in: path
        description: The summary's id, from the list of summaries.
        required: true
        schema:
          $ref: '#/components/schemas/Id'
        example: SUMMARY_ID
      responses:
        '204':
          description: Deleted.
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/StorageFull'
      security:
      - bearer:
        - admin
      x-scope: admin
  /v1/projects:
    get:
      tags:
      - Reports
      summary: List projects
      description: |-
        Those that have a conversation, in the order of their ids. A viewer sees their own part of a project, unless the
        token grants all of it.
      operationId: list_projects
      parameters:
      - name: q
        in: query
        description: Part of the id. The letters A to Z match in either case.
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: How many items at most.
        required: false
        schema:
          type: integer
          format: int32
          default: 50
          maximum: 500
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - name: locale
        in: query
        description: The language of `subtitle`, `meta` and `display`, such as en, hu or zh. It beats `Accept-Language`.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: A page of projects.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ProjectPage'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - bearer:
        - read
      x-scope: read
  /v1/counts:
    get:
      tags:
      - Reports
      summary: Count conversations
      description: In all, by state, and those that need a person. It costs the same however many there are.
      operationId: get_counts
      parameters:
      - name: project_id
        in: query
        description: Only this project's conversations.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: user_id
        in: query
        description: Only this user's conversations.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      responses:
        '200':
          description: The counts.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Counts'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - bearer:
        - read
      x-scope: read
  /v1/stats:
    get:
      tags:
      - Reports
      summary: Report time, turns and usage
      description: Time is split exactly at midnight in `tz`. A turn, with its usage, counts on the day it started.
      operationId: get_stats
      parameters:
      - name: from
        in: query
        description: The first day. The default is 29 days before `to`.
        required: false
        schema:
          type: string
          format: date
        example: 2026-03-01
      - name: to
        in: query
        description: The last day, which is included. The default is today.
        required: false
        schema:
          type: string
          format: date
        example: 2026-03-31
      - name: tz
        in: query
        description: 'The time zone whose midnights divide the days: a name or an offset such as `+05:30`. The default is UTC.'
        required: false
        schema:
          type: string
        example: Europe/Budapest
      - name: group_by
        in: query
        description: What each item stands for. The default is day.
        required: false
        schema:
          type: string
          enum:
          - day
          - project
          - user
          - task
          - origin
      - name: project_id
        in: query
        description: Only this project's turns.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: user_id
        in: query
        description: Only this user's turns.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: task_id
        in: query
        description: Only this task's turns.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: format
        in: query
        description: '`csv` gives a file for a spreadsheet.'
        required: false
        schema:
          type: string
          enum:
          - json
          - csv
      responses:
        '200':
          description: The report.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Stats'
            text/csv:
              schema:
                type: string
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - bearer:
        - read
      x-scope: read
  /v1/tasks/{task_id}:
    put:
      tags:
      - Tasks
      summary: Set a task's schedule
      description: |-
        When no run has started by the due time plus the grace, the task's row gets a turn in the state `missed`, and needs
        attention until a later run starts. Repeating a request keeps the due time. A body that names only `paused` keeps
        the stored schedule.
      operationId: set_schedule
      parameters:
      - name: task_id
        in: path
        description: The task's id, percent-encoded.
        required: true
        schema:
          $ref: '#/components/schemas/Id'
        example: backup
      - name: project_id
        in: query
        description: The task's project. With it the task's row is `PROJECT:TASK`, and without it `TASK`.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/TaskSchedule'
            example:
              schedule: 0 2 * * *
              tz: Europe/Berlin
        required: true
      responses:
        '200':
          description: The schedule as it now stands.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ScheduledTask'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '408':
          $ref: '#/components/responses/Timeout'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedEncoding'
        '422':
          $ref: '#/components/responses/InvalidEvent'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/StorageFull'
      security:
      - bearer:
        - ingest
      x-scope: ingest
    delete:
      tags:
      - Tasks
      summary: Remove a task's schedule
      description: Its row and its runs stay. To remove those too, delete its conversation.
      operationId: remove_schedule
      parameters:
      - name: task_id
        in: path
        description: The task's id, percent-encoded.
        required: true
        schema:
          $ref: '#/components/schemas/Id'
        example: backup
      - name: project_id
        in: query
        description: The task's project. With it the task's row is `PROJECT:TASK`, and without it `TASK`.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      responses:
        '204':
          description: The task has no schedule now.
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/StorageFull'
      security:
      - bearer:
        - ingest
      x-scope: ingest
  /v1/ping/{task_id}:
    post:
      tags:
      - Tasks
      summary: Report a run that succeeded
      description: |-
        The body is the run's output as plain text, and may be empty. Its last line that says something becomes the row's
        line. The run has a duration only if its start was reported too.
      operationId: ping_success
      parameters:
      - name: task_id
        in: path
        description: The task's id, percent-encoded.
        required: true
        schema:
          $ref: '#/components/schemas/Id'
        example: backup
      - name: project_id
        in: query
        description: The task's project. With it the task's row is `PROJECT:TASK`, and without it `TASK`.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: rid
        in: query
        description: Any id of this run, which becomes its turn's. It pairs a start with its end when runs overlap.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: ttl_seconds
        in: query
        description: |-
          For a start: how long the run may take before it reads interrupted. 0 means for ever. The default is the
          setting `timing.running_ttl_seconds`.
        required: false
        schema:
          type: number
          format: double
          minimum: 0
      requestBody:
        content:
          text/plain:
            schema:
              type:
              - string
              - 'null'
            example: Saved 12 tables
      responses:
        '200':
          description: Stored.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Results'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '408':
          $ref: '#/components/responses/Timeout'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedEncoding'
        '422':
          $ref: '#/components/responses/InvalidEvent'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/StorageFull'
      security:
      - bearer:
        - ingest
      x-scope: ingest
  /v1/ping/{task_id}/{signal}:
    post:
      tags:
      - Tasks
      summary: Report a run's start, failure or exit code
      description: |-
        The body of an end is the run's output as plain text. For a failure, the row shows the cause that is found in it,
        and the turn keeps its last 8 KiB. The body of a start is not read.
      operationId: ping_signal
      parameters:
      - name: task_id
        in: path
        description: The task's id, percent-encoded.
        required: true
        schema:
          $ref: '#/components/schemas/Id'
        example: backup
      - name: signal
        in: path
        description: '`start`, `fail`, or the run''s exit code, where 0 is a success.'
        required: true
        schema:
          type: string
        example: '1'
      - name: project_id
        in: query
        description: The task's project. With it the task's row is `PROJECT:TASK`, and without it `TASK`.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: rid
        in: query
        description: Any id of this run, which becomes its turn's. It pairs a start with its end when runs overlap.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: ttl_seconds
        in: query
        description: |-
          For a start: how long the run may take before it reads interrupted. 0 means for ever. The default is the
          setting `timing.running_ttl_seconds`.
        required: false
        schema:
          type: number
          format: double
          minimum: 0
      requestBody:
        content:
          text/plain:
            schema:
              type:
              - string
              - 'null'
            example: 'ERROR: the disk is full'
      responses:
        '200':
          description: Stored.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Results'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '408':
          $ref: '#/components/responses/Timeout'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedEncoding'
        '422':
          $ref: '#/components/responses/InvalidEvent'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/StorageFull'
      security:
      - bearer:
        - ingest
      x-scope: ingest
  /v1/tasks:
    get:
      tags:
      - Tasks
      summary: List tasks
      description: Every task that has a schedule or has reported a run, in the order of their rows' ids.
      operationId: list_tasks
      parameters:
      - name: project_id
        in: query
        description: Only this project's tasks.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: limit
        in: query
        description: How many items at most.
        required: false
        schema:
          type: integer
          format: int32
          default: 50
          maximum: 500
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      - name: locale
        in: query
        description: The language of `subtitle`, `meta` and `display`, such as en, hu or zh. It beats `Accept-Language`.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: A page of tasks.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TaskPage'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - bearer:
        - read
      x-scope: read
  /v1/hooks:
    post:
      tags:
      - Hosts
      summary: Take the reports of `turnline hook`
      description: |-
        The body is a list of reports in the local client's own format, which holds no tool's input or output. A report
        that is sent again counts once. To report from a program of your own, use `POST /v1/events`.
      operationId: post_reports
      parameters:
      - name: sent_at
        in: query
        description: What the client's clock read when it sent the request, in Unix milliseconds.
        required: false
        schema:
          type: integer
          format: int64
      requestBody:
        content:
          application/json:
            schema:
              type: array
              items:
                type: object
            example:
            - session_id: s1
              hook:
                event:
                  type: prompt
                  author: person
                  text: Fix the export
        required: true
      responses:
        '200':
          description: Stored.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ReportsTaken'
              example:
                reports: 1
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '408':
          $ref: '#/components/responses/Timeout'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedEncoding'
        '422':
          $ref: '#/components/responses/InvalidEvent'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/StorageFull'
      security:
      - bearer:
        - ingest
      x-scope: ingest
  /v1/hooks/claude-code:
    post:
      tags:
      - Hosts
      summary: Take a Claude Code hook call
      description: |-
        The body is the hook's own payload. Unknown events and fields are accepted and change nothing. The project is
        `project_id`, else the token's one project, else the session's first `cwd`.
      operationId: post_claude_code
      parameters:
      - name: project_id
        in: query
        description: The project of a conversation that has none yet.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: user_id
        in: query
        description: The user of a conversation that has none yet.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: Turnline-At
        in: header
        description: Replaces the time of receipt, for replays. RFC 3339, or Unix seconds or milliseconds.
        required: false
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              type: object
            example:
              session_id: s2
              hook_event_name: UserPromptSubmit
              prompt_id: p1
              cwd: /home/dev/shop
              prompt: Fix the export
        required: true
      responses:
        '200':
          description: Stored. There is no body, since the host would read one as a decision.
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '408':
          $ref: '#/components/responses/Timeout'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedEncoding'
        '422':
          $ref: '#/components/responses/InvalidEvent'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/StorageFull'
      security:
      - bearer:
        - ingest
      x-scope: ingest
  /v1/hooks/codex:
    post:
      tags:
      - Hosts
      summary: Take a Codex hook call
      description: The body is the hook's own payload, and it is taken as one of Claude Code's is.
      operationId: post_codex
      parameters:
      - name: project_id
        in: query
        description: The project of a conversation that has none yet.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: user_id
        in: query
        description: The user of a conversation that has none yet.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: Turnline-At
        in: header
        description: Replaces the time of receipt, for replays. RFC 3339, or Unix seconds or milliseconds.
        required: false
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              type: object
            example:
              session_id: s3
              hook_event_name: UserPromptSubmit
              turn_id: t1
              cwd: /home/dev/shop
              prompt: Fix the export
        required: true
      responses:
        '200':
          description: Stored. There is no body, since printed text can reach the model.
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '408':
          $ref: '#/components/responses/Timeout'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedEncoding'
        '422':
          $ref: '#/components/responses/InvalidEvent'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/StorageFull'
      security:
      - bearer:
        - ingest
      x-scope: ingest
  /v1/ag-ui:
    post:
      tags:
      - Hosts
      summary: Take AG-UI events
      description: |-
        Takes a JSON array, NDJSON or server-sent events, opening with `RUN_STARTED`. A whole body may hold 10,000 steps,
        such as messages, calls and results, in any number of deltas.

        A chunked body is committed as it arrives, and what was committed stays if it breaks off. The size limit then
        applies to each event, there is no limit on their count, and it may be silent for `running_ttl_seconds`.
      operationId: post_ag_ui
      parameters:
      - name: project_id
        in: query
        description: The project of a conversation that has none yet.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: user_id
        in: query
        description: The user of a conversation that has none yet.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: Turnline-At
        in: header
        description: Replaces the time of receipt, for replays. RFC 3339, or Unix seconds or milliseconds.
        required: false
        schema:
          type: string
      requestBody:
        description: AG-UI events.
        content:
          application/json:
            schema:
              type: array
              items:
                type: object
            example:
            - type: RUN_STARTED
              threadId: thread-1
              runId: run-1
              input:
                messages:
                - id: m1
                  role: user
                  content: Fix the export
            - type: TEXT_MESSAGE_CHUNK
              messageId: m2
              delta: I added the missing VAT line to the export.
            - type: RUN_FINISHED
              threadId: thread-1
              runId: run-1
        required: true
      responses:
        '200':
          description: Stored.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Taken'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '408':
          $ref: '#/components/responses/Timeout'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedEncoding'
        '422':
          $ref: '#/components/responses/InvalidEvent'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/StorageFull'
      security:
      - bearer:
        - ingest
      x-scope: ingest
  /v1/jobs:
    get:
      tags:
      - Jobs
      summary: List jobs
      description: Newest first. A job that is done leaves the list.
      operationId: list_jobs
      parameters:
      - name: status
        in: query
        description: 'Only jobs in this status: pending, running or failed.'
        required: false
        schema:
          type: string
      - name: kind
        in: query
        description: 'Only jobs of this kind: headline, outcome, title, session_summary or webhook.'
        required: false
        schema:
          type: string
      - name: conversation_id
        in: query
        description: Only this conversation's.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: limit
        in: query
        description: How many items at most.
        required: false
        schema:
          type: integer
          format: int32
          default: 50
          maximum: 500
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: A page of jobs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/JobPage'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - bearer:
        - admin
      x-scope: admin
  /v1/jobs/{job_id}/retry:
    post:
      tags:
      - Jobs
      summary: Retry a failed job
      description: |-
        It starts again with a full set of attempts. If its result is no longer wanted, as after a newer turn, the job
        leaves the list instead, and the reply gives its status as `stale`.
      operationId: retry_job
      parameters:
      - name: job_id
        in: path
        description: The job's id, from the list of jobs.
        required: true
        schema:
          $ref: '#/components/schemas/Id'
        example: JOB_ID
      responses:
        '200':
          description: The job as it was queued, or with the status `stale`.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '409':
          description: The job has not failed.
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/StorageFull'
      security:
      - bearer:
        - admin
      x-scope: admin
  /v1/jobs/retry:
    post:
      tags:
      - Jobs
      summary: Retry many failed jobs
      description: |-
        Retries every failed job of a kind, of a conversation, or of both; with neither, every failed job. The choice may
        be in the query or in a JSON body.
      operationId: retry_jobs
      parameters:
      - name: kind
        in: query
        description: 'Only jobs of this kind: headline, outcome, title, session_summary or webhook.'
        required: false
        schema:
          type: string
      - name: conversation_id
        in: query
        description: Only this conversation's.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: '#/components/schemas/JobChoice'
              - type: 'null'
            example:
              kind: outcome
      responses:
        '200':
          description: How many were queued again.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Retried'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '408':
          $ref: '#/components/responses/Timeout'
        '413':
          $ref: '#/components/responses/TooLarge'
        '415':
          $ref: '#/components/responses/UnsupportedEncoding'
        '422':
          $ref: '#/components/responses/InvalidEvent'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/StorageFull'
      security:
      - bearer:
        - admin
      x-scope: admin
  /v1/usage:
    get:
      tags:
      - Jobs
      summary: List the service's model usage
      description: Its own calls and tokens by day, role and kind, newest first. Where a server reports no usage, tokens are estimated.
      operationId: list_usage
      parameters:
      - name: limit
        in: query
        description: How many items at most.
        required: false
        schema:
          type: integer
          format: int32
          default: 50
          maximum: 500
          minimum: 1
      - name: cursor
        in: query
        description: The `next_cursor` of the page before.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: A page of usage.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelUsagePage'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - bearer:
        - admin
      x-scope: admin
  /v1/export:
    get:
      tags:
      - Data
      summary: Export data
      description: |-
        For exactly one of `user_id`, `project_id` and `conversation_id`: each row, followed by its turns with their replies
        and headlines, its messages and its summaries. If the export fails, the reply is broken off and never ends normally.
      operationId: export
      parameters:
      - name: user_id
        in: query
        description: Export this user's conversations.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
        example: u1
      - name: project_id
        in: query
        description: Export this project's conversations.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: conversation_id
        in: query
        description: Export this conversation.
        required: false
        schema:
          $ref: '#/components/schemas/Id'
      - name: locale
        in: query
        description: The language of `subtitle`, `meta` and `display`, such as en, hu or zh. It beats `Accept-Language`.
        required: false
        schema:
          type: string
      responses:
        '200':
          description: One JSON object a line.
          content:
            application/x-ndjson:
              schema:
                $ref: '#/components/schemas/ExportLine'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - bearer:
        - read
      x-scope: read
  /v1/users/{user_id}:
    delete:
      tags:
      - Data
      summary: Erase a user
      description: |-
        Deletes each of the user's conversations that the token reaches, with all that belongs to it. Other writes go on
        meanwhile. If it fails or is cut off, send it again.
      operationId: erase_user
      parameters:
      - name: user_id
        in: path
        description: The user's id, percent-encoded.
        required: true
        schema:
          $ref: '#/components/schemas/Id'
        example: u2
      responses:
        '204':
          description: The user has no data, or none any more.
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
        '507':
          $ref: '#/components/responses/StorageFull'
      security:
      - bearer:
        - admin
      x-scope: admin
  /v1/me:
    get:
      tags:
      - Service
      summary: Ask what this token may do
      description: A page uses it to offer only what will be allowed. With no token set, everything is.
      operationId: get_me
      responses:
        '200':
          description: The token's rights.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Me'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - bearer: []
      x-scope: any
  /healthz:
    get:
      tags:
      - Service
      summary: Check that the process is alive
      description: Does not touch the database.
      operationId: get_health
      responses:
        '200':
          description: Alive.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
        '403':
          $ref: '#/components/responses/Forbidden'
  /readyz:
    get:
      tags:
      - Service
      summary: Check that the service can do its work
      description: The database must answer, and no background loop may have stopped making progress.
      operationId: get_readiness
      responses:
        '200':
          description: Ready.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
        '503':
          description: 'Not ready: `database_unavailable`, `stalled`.'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          $ref: '#/components/responses/Forbidden'
  /metrics:
    get:
      tags:
      - Service
      summary: Get Prometheus metrics
      operationId: get_metrics
      responses:
        '200':
          description: The text exposition format.
          content:
            text/plain:
              schema:
                type: string
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '500':
          $ref: '#/components/responses/Internal'
        '503':
          $ref: '#/components/responses/Unavailable'
      security:
      - bearer:
        - admin
      x-scope: admin
  /openapi.yaml:
    get:
      tags:
      - Service
      summary: Get this description as YAML
      operationId: get_spec
      responses:
        '200':
          description: OpenAPI 3.1.
          content:
            application/yaml: {}
        '403':
          $ref: '#/components/responses/Forbidden'
  /openapi.json:
    get:
      tags:
      - Service
      summary: Get this description as JSON
      operationId: get_spec_json
      responses:
        '200':
          description: OpenAPI 3.1.
          content:
            application/json:
              schema:
                type: object
        '403':
          $ref: '#/components/responses/Forbidden'
components:
  schemas:
    Activity:
      type: object
      required:
      - text
      - provenance
      properties:
        text:
          type: string
          example: Reading the parser
        provenance:
          $ref: '#/components/schemas/Provenance'
        agent:
          type: string
          description: A subagent's role.
        pinned:
          type: boolean
          description: Present when a wait or the host holds this line in place.
    ApprovalRequestedEvent:
      type: object
      description: A wait opens, and the clock stops.
      required:
      - type
      - conversation_id
      - turn_id
      properties:
        type:
          type: string
          enum:
          - approval.requested
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: The conversation, which is created on first use.
        turn_id:
          $ref: '#/components/schemas/Id'
          description: 'The turn: one request and its reply.'
        wait_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: Tells waits of one kind apart. Those with no id count as one.
          - type: 'null'
        text:
          type:
          - string
          - 'null'
          description: What the person is asked. It is the row's line while the wait is open.
        attempt:
          type:
          - integer
          - 'null'
          format: int32
          description: Which try at the turn this is, from 1. A higher attempt takes the turn over.
          minimum: 1
        agent:
          type:
          - string
          - 'null'
          description: A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
        at:
          oneOf:
          - $ref: '#/components/schemas/At'
            description: When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
          - type: 'null'
        event_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: A second event with this id in the conversation is ignored. `usage.recorded` needs one.
          - type: 'null'
    ApprovalResolvedEvent:
      type: object
      description: A wait closes.
      required:
      - type
      - conversation_id
      - turn_id
      properties:
        type:
          type: string
          enum:
          - approval.resolved
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: The conversation, which is created on first use.
        turn_id:
          $ref: '#/components/schemas/Id'
          description: 'The turn: one request and its reply.'
        wait_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: Without it, every wait of this kind closes.
          - type: 'null'
        attempt:
          type:
          - integer
          - 'null'
          format: int32
          description: Which try at the turn this is, from 1. A higher attempt takes the turn over.
          minimum: 1
        agent:
          type:
          - string
          - 'null'
          description: A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
        at:
          oneOf:
          - $ref: '#/components/schemas/At'
            description: When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
          - type: 'null'
        event_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: A second event with this id in the conversation is ignored. `usage.recorded` needs one.
          - type: 'null'
    At:
      type:
      - string
      - number
      description: RFC 3339 with an offset, or Unix seconds or milliseconds. At most 5 minutes ahead.
    Attention:
      type: object
      required:
      - reason
      - since
      - text
      - turn_id
      properties:
        reason:
          $ref: '#/components/schemas/AttentionReason'
        since:
          $ref: '#/components/schemas/Time'
          description: When the wait opened or the turn ended.
        text:
          oneOf:
          - $ref: '#/components/schemas/Text'
            description: The wait's text or the question, else the outcome, else the error's first line.
          - type: 'null'
        turn_id:
          $ref: '#/components/schemas/Id'
    AttentionReason:
      type: string
      description: Why a row needs a person. One of waiting, failed, interrupted, missed, asked; later releases may add values.
      examples:
      - waiting
      - failed
      - interrupted
      - missed
      - asked
    ChangedPart:
      oneOf:
      - allOf:
        - $ref: '#/components/schemas/Activity'
        - type: object
          required:
          - kind
          properties:
            kind:
              type: string
              enum:
              - activity
      - type: object
        required:
        - facts
        - kind
        properties:
          facts:
            type: object
            additionalProperties:
              type: integer
              format: int64
            propertyNames:
              type: string
          kind:
            type: string
            enum:
            - facts
      - allOf:
        - $ref: '#/components/schemas/Outcome'
        - type: object
          required:
          - kind
          properties:
            kind:
              type: string
              enum:
              - outcome
    Context:
      type: object
      required:
      - project_id
      - text
      - summaries
      properties:
        project_id:
          $ref: '#/components/schemas/Id'
        text:
          type: string
          description: Markdown for the start of a new session. It is empty if there is nothing to tell.
        summaries:
          type: array
          items:
            $ref: '#/components/schemas/Summary'
          description: The ended sessions that the text holds, in its order.
        open_sessions:
          type: array
          items:
            $ref: '#/components/schemas/OpenSession'
          description: The sessions that the text holds which have not ended, in its order.
        warnings:
          type: array
          items:
            type: string
          description: Names what was not understood in the request.
    ConversationUpdatedEvent:
      type: object
      description: Changes the conversation itself. A field that is left out stays as it is.
      required:
      - type
      - conversation_id
      properties:
        type:
          type: string
          enum:
          - conversation.updated
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: The conversation, which is created on first use.
        turn_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: The turn that a message belongs to; by default the newest. Other events ignore it.
          - type: 'null'
        title:
          type:
          - string
          - 'null'
          description: The row's name. An empty string clears it.
        archived:
          type:
          - boolean
          - 'null'
          description: Hides the row from the default list.
        pinned:
          type:
          - boolean
          - 'null'
          description: Marks the row, for the filter `pinned`.
        tags:
          type:
          - array
          - 'null'
          items:
            type: string
          description: 'Replaces the tags: up to 20, of up to 100 characters each.'
        metadata:
          type:
          - object
          - 'null'
          description: The host's own data, up to 4 KiB. It is merged by key, and null removes a key.
          additionalProperties: {}
          propertyNames:
            type: string
        url:
          type:
          - string
          - 'null'
          description: An http or https link back to the host. An empty string clears it.
        acknowledge:
          type:
          - boolean
          - 'null'
          description: Clears the row's attention, unless it is for an open wait.
        project_id:
          type:
          - string
          - 'null'
          description: Moves the conversation and its time to this project. An empty string clears it.
        user_id:
          type:
          - string
          - 'null'
          description: Gives the conversation to this user. An empty string clears it.
        untimed_history:
          type:
          - boolean
          - 'null'
          description: The conversation has turns from before timing began, so its total is incomplete.
        at:
          oneOf:
          - $ref: '#/components/schemas/At'
            description: When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
          - type: 'null'
        event_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: A second event with this id in the conversation is ignored. `usage.recorded` needs one.
          - type: 'null'
    Counts:
      type: object
      required:
      - conversations
      - attention
      - states
      properties:
        conversations:
          type: integer
          format: int64
          description: How many there are, archived ones included.
        attention:
          type: integer
          format: int64
          description: How many of them need a person.
        states:
          type: object
          description: How many are in each state. A state that none is in is left out.
          additionalProperties:
            type: integer
            format: int64
          propertyNames:
            type: string
        warnings:
          type: array
          items:
            type: string
          description: Names the parameters that were not understood.
    Deleted:
      type: object
      description: The row was deleted, or it left the filter or the token's reach.
      required:
      - id
      properties:
        id:
          $ref: '#/components/schemas/Id'
    Durations:
      type: object
      description: A total, and its tasks in the order of their ids.
      required:
      - timing
      - usage
      - tasks
      - next_cursor
      properties:
        timing:
          $ref: '#/components/schemas/Timing'
        usage:
          $ref: '#/components/schemas/Usage'
        tasks:
          type: array
          items:
            $ref: '#/components/schemas/TaskDuration'
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for more tasks.
        warnings:
          type: array
          items:
            type: string
          description: Names the parameters that were not understood.
    Edit:
      type: object
      description: A field that is left out, or null, stays as it is.
      properties:
        title:
          type:
          - string
          - 'null'
          description: The row's name. An empty string clears it.
        archived:
          type:
          - boolean
          - 'null'
          description: Hides the row from the default list.
        pinned:
          type:
          - boolean
          - 'null'
          description: Marks the row, for the filter `pinned`.
        tags:
          type:
          - array
          - 'null'
          items:
            type: string
          description: 'Replaces the tags: up to 20, of up to 100 characters each.'
        metadata:
          type:
          - object
          - 'null'
          description: The host's own data, up to 4 KiB. It is merged by key, and null removes a key.
          additionalProperties: {}
          propertyNames:
            type: string
        url:
          type:
          - string
          - 'null'
          description: An http or https link back to the host. An empty string clears it.
        acknowledge:
          type:
          - boolean
          - 'null'
          description: Clears the row's attention, unless it is for an open wait.
        project_id:
          type:
          - string
          - 'null'
          description: Moves the conversation and its time to this project. An empty string clears it.
        user_id:
          type:
          - string
          - 'null'
          description: Gives the conversation to this user. An empty string clears it.
        untimed_history:
          type:
          - boolean
          - 'null'
          description: The conversation has turns from before timing began, so its total is incomplete.
    Event:
      description: Null means absent, and listed values match in any letter case.
      oneOf:
      - $ref: '#/components/schemas/LeaseStartedEvent'
      - $ref: '#/components/schemas/LeasePausedEvent'
      - $ref: '#/components/schemas/LeaseResumedEvent'
      - $ref: '#/components/schemas/LeaseRenewedEvent'
      - $ref: '#/components/schemas/LeaseRecoveredEvent'
      - $ref: '#/components/schemas/LeaseEndedEvent'
      - $ref: '#/components/schemas/QuestionAskedEvent'
      - $ref: '#/components/schemas/ApprovalRequestedEvent'
      - $ref: '#/components/schemas/ReviewRequestedEvent'
      - $ref: '#/components/schemas/QuestionResolvedEvent'
      - $ref: '#/components/schemas/ApprovalResolvedEvent'
      - $ref: '#/components/schemas/ReviewResolvedEvent'
      - $ref: '#/components/schemas/RoundEvent'
      - $ref: '#/components/schemas/ToolFinishedEvent'
      - $ref: '#/components/schemas/TurnMetadataEvent'
      - $ref: '#/components/schemas/UsageRecordedEvent'
      - $ref: '#/components/schemas/MessageSavedEvent'
      - $ref: '#/components/schemas/ConversationUpdatedEvent'
      - $ref: '#/components/schemas/SessionEndedEvent'
      discriminator:
        propertyName: type
        mapping:
          lease.started: '#/components/schemas/LeaseStartedEvent'
          lease.paused: '#/components/schemas/LeasePausedEvent'
          lease.resumed: '#/components/schemas/LeaseResumedEvent'
          lease.renewed: '#/components/schemas/LeaseRenewedEvent'
          lease.recovered: '#/components/schemas/LeaseRecoveredEvent'
          lease.ended: '#/components/schemas/LeaseEndedEvent'
          question.asked: '#/components/schemas/QuestionAskedEvent'
          approval.requested: '#/components/schemas/ApprovalRequestedEvent'
          review.requested: '#/components/schemas/ReviewRequestedEvent'
          question.resolved: '#/components/schemas/QuestionResolvedEvent'
          approval.resolved: '#/components/schemas/ApprovalResolvedEvent'
          review.resolved: '#/components/schemas/ReviewResolvedEvent'
          round: '#/components/schemas/RoundEvent'
          tool.finished: '#/components/schemas/ToolFinishedEvent'
          turn.metadata: '#/components/schemas/TurnMetadataEvent'
          usage.recorded: '#/components/schemas/UsageRecordedEvent'
          message.saved: '#/components/schemas/MessageSavedEvent'
          conversation.updated: '#/components/schemas/ConversationUpdatedEvent'
          session.ended: '#/components/schemas/SessionEndedEvent'
    EventResult:
      type: object
      required:
      - status
      properties:
        status:
          $ref: '#/components/schemas/EventStatus'
        reason:
          $ref: '#/components/schemas/Reason'
        warnings:
          type: array
          items:
            type: string
          description: Unknown fields, and values that were not taken as they were sent.
    EventStatus:
      type: string
      enum:
      - applied
      - ignored
    ExportLine:
      oneOf:
      - allOf:
        - $ref: '#/components/schemas/Row'
        - type: object
          required:
          - type
          properties:
            type:
              type: string
              enum:
              - conversation
      - allOf:
        - $ref: '#/components/schemas/ExportedTurn'
        - type: object
          required:
          - type
          properties:
            type:
              type: string
              enum:
              - turn
      - allOf:
        - $ref: '#/components/schemas/ExportedHeadline'
        - type: object
          required:
          - type
          properties:
            type:
              type: string
              enum:
              - headline
      - allOf:
        - $ref: '#/components/schemas/ExportedMessage'
        - type: object
          required:
          - type
          properties:
            type:
              type: string
              enum:
              - message
      - allOf:
        - $ref: '#/components/schemas/Summary'
        - type: object
          required:
          - type
          properties:
            type:
              type: string
              enum:
              - summary
      - type: object
        description: Stands in for the line of a conversation whose stored row cannot be read.
        required:
        - conversation_id
        - type
        properties:
          conversation_id:
            $ref: '#/components/schemas/Id'
          type:
            type: string
            enum:
            - damaged
      description: One line of an export. A conversation's line comes before all that belongs to it.
    ExportedHeadline:
      allOf:
      - $ref: '#/components/schemas/Headline'
      - type: object
        required:
        - conversation_id
        - turn_id
        properties:
          conversation_id:
            $ref: '#/components/schemas/Id'
          turn_id:
            $ref: '#/components/schemas/Id'
    ExportedMessage:
      allOf:
      - $ref: '#/components/schemas/Message'
      - type: object
        required:
        - conversation_id
        properties:
          conversation_id:
            $ref: '#/components/schemas/Id'
    ExportedTurn:
      allOf:
      - $ref: '#/components/schemas/Turn'
      - type: object
        required:
        - conversation_id
        properties:
          conversation_id:
            $ref: '#/components/schemas/Id'
          cwd:
            type:
            - string
            - 'null'
            description: The folder that the agent worked in.
      description: A turn with its reply and its timeline.
    FieldError:
      type: object
      required:
      - index
      - field
      - message
      properties:
        index:
          type: integer
          description: Which event of the request, from 0.
          minimum: 0
        field:
          type: string
          example: turn_id
        message:
          type: string
          example: is required
    Headline:
      type: object
      required:
      - text
      - provenance
      - at
      properties:
        text:
          $ref: '#/components/schemas/Text'
        provenance:
          $ref: '#/components/schemas/Provenance'
        agent:
          $ref: '#/components/schemas/Text'
          description: A subagent's role.
        at:
          $ref: '#/components/schemas/Time'
    HeadlinePage:
      type: object
      required:
      - items
      - next_cursor
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Headline'
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next page. Null on the last.
        warnings:
          type: array
          items:
            type: string
          description: Names the parameters that were not understood.
    Health:
      type: object
      required:
      - status
      - version
      properties:
        status:
          type: string
          example: ok
        version:
          type: string
          example: 0.2.0
    Id:
      type: string
      description: 'An id: a string of 1 to 256 characters with no control character (not . or ..), or an integer, which is read as its digits.'
      maxLength: 256
      minLength: 1
    Interval:
      type: object
      required:
      - state
      - from
      - to
      properties:
        state:
          $ref: '#/components/schemas/Phase'
        from:
          $ref: '#/components/schemas/Time'
        to:
          oneOf:
          - $ref: '#/components/schemas/Time'
            description: Null while it lasts.
          - type: 'null'
    Job:
      type: object
      description: A model call or a webhook delivery that is waiting, running or has failed.
      required:
      - id
      - kind
      - status
      - conversation_id
      - turn_id
      - webhook
      - attempts
      - error
      - created_at
      - next_attempt_at
      properties:
        id:
          $ref: '#/components/schemas/Id'
        kind:
          type: string
          description: One of headline, outcome, title, session_summary, webhook; later releases may add values.
          example: outcome
        status:
          $ref: '#/components/schemas/JobStatus'
        conversation_id:
          $ref: '#/components/schemas/Id'
        turn_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: Null for a session summary or a delivery.
          - type: 'null'
        webhook:
          type:
          - string
          - 'null'
          description: The name of the webhook that a delivery is for.
        attempts:
          type: integer
          format: int64
        error:
          oneOf:
          - $ref: '#/components/schemas/Text'
            description: Why the latest attempt failed.
          - type: 'null'
        created_at:
          $ref: '#/components/schemas/Time'
        next_attempt_at:
          oneOf:
          - $ref: '#/components/schemas/Time'
            description: Null unless it is pending.
          - type: 'null'
    JobChoice:
      type: object
      description: Which jobs are meant. With neither field, all are.
      properties:
        kind:
          type:
          - string
          - 'null'
          description: 'Only jobs of this kind: headline, outcome, title, session_summary or webhook.'
        conversation_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: Only this conversation's.
          - type: 'null'
    JobPage:
      type: object
      required:
      - items
      - next_cursor
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Job'
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next page. Null on the last.
        warnings:
          type: array
          items:
            type: string
          description: Names the parameters that were not understood.
    JobStatus:
      type: string
      description: Where a job stands. One of pending, running, failed; later releases may add values.
      examples:
      - pending
      - running
      - failed
    LeaseEndedEvent:
      type: object
      description: A turn ends, and its waits close.
      required:
      - type
      - conversation_id
      - turn_id
      properties:
        type:
          type: string
          enum:
          - lease.ended
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: The conversation, which is created on first use.
        turn_id:
          $ref: '#/components/schemas/Id'
          description: 'The turn: one request and its reply.'
        state:
          oneOf:
          - type: string
            enum:
            - finished
            - failed
            - cancelled
            - interrupted
          - type: 'null'
          description: How it ended; by default finished.
        answer:
          type:
          - string
          - 'null'
          description: The reply, from which the outcome line is made.
        result:
          type:
          - string
          - 'null'
          description: The handler's own outcome line, which saves the model call.
        error:
          type:
          - string
          - 'null'
          description: What went wrong. A failed row with no outcome shows its first line.
        short_circuited:
          type:
          - boolean
          - 'null'
          description: The host answered without the agent, so there is no outcome line.
        started_at:
          oneOf:
          - $ref: '#/components/schemas/At'
            description: When it began. By giving it the host vouches for the whole turn, so one event can report a run.
          - type: 'null'
        exit_code:
          type:
          - integer
          - 'null'
          format: int64
          description: The exit code of a command.
        output_tail:
          type:
          - string
          - 'null'
          description: The end of a command's output. The last 64 KiB are kept.
        needs_attention:
          type:
          - boolean
          - 'null'
          description: The turn was cancelled, but not by a person, so its row gets the attention `interrupted`.
        kind:
          oneOf:
          - type: string
            enum:
            - reply
            - maintenance
            - subagent
          - type: 'null'
          description: Only a reply, the default, has a clock and shows on the row.
        origin:
          type:
          - string
          - 'null'
          description: |-
            Where the turn comes from: web (the default) or hook; the unattended scheduled, trigger, goal_tick or
            pr_review; or the quiet cli, tui, messaging or shadow. Any other word is kept and acts like web.
        request:
          type:
          - string
          - 'null'
          description: What the person asked.
        project_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: The conversation's project. The first to arrive stays.
          - type: 'null'
        user_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: The conversation's user. The first to arrive stays.
          - type: 'null'
        task_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: Groups turns within a total.
          - type: 'null'
        cwd:
          type:
          - string
          - 'null'
          description: The folder that relative paths start from.
        ttl_seconds:
          type:
          - number
          - 'null'
          format: double
          description: How long the running turn may be silent before it counts as lost. 0 means for ever.
          minimum: 0
        attempt:
          type:
          - integer
          - 'null'
          format: int32
          description: Which try at the turn this is, from 1. A higher attempt takes the turn over.
          minimum: 1
        agent:
          type:
          - string
          - 'null'
          description: A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
        at:
          oneOf:
          - $ref: '#/components/schemas/At'
            description: When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
          - type: 'null'
        event_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: A second event with this id in the conversation is ignored. `usage.recorded` needs one.
          - type: 'null'
    LeasePausedEvent:
      type: object
      description: The clock stops.
      required:
      - type
      - conversation_id
      - turn_id
      properties:
        type:
          type: string
          enum:
          - lease.paused
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: The conversation, which is created on first use.
        turn_id:
          $ref: '#/components/schemas/Id'
          description: 'The turn: one request and its reply.'
        state:
          oneOf:
          - type: string
            enum:
            - paused
            - queued
          - type: 'null'
          description: Why the clock stops; by default paused.
        attempt:
          type:
          - integer
          - 'null'
          format: int32
          description: Which try at the turn this is, from 1. A higher attempt takes the turn over.
          minimum: 1
        agent:
          type:
          - string
          - 'null'
          description: A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
        at:
          oneOf:
          - $ref: '#/components/schemas/At'
            description: When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
          - type: 'null'
        event_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: A second event with this id in the conversation is ignored. `usage.recorded` needs one.
          - type: 'null'
    LeaseRecoveredEvent:
      type: object
      description: The host came back. The running time since its last event is lost.
      required:
      - type
      - conversation_id
      - turn_id
      properties:
        type:
          type: string
          enum:
          - lease.recovered
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: The conversation, which is created on first use.
        turn_id:
          $ref: '#/components/schemas/Id'
          description: 'The turn: one request and its reply.'
        waits:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/RecoveredWait'
          description: Replaces the open waits. Each has a `kind`, and may have a `wait_id` and a `text`.
        attempt:
          type:
          - integer
          - 'null'
          format: int32
          description: Which try at the turn this is, from 1. A higher attempt takes the turn over.
          minimum: 1
        agent:
          type:
          - string
          - 'null'
          description: A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
        at:
          oneOf:
          - $ref: '#/components/schemas/At'
            description: When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
          - type: 'null'
        event_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: A second event with this id in the conversation is ignored. `usage.recorded` needs one.
          - type: 'null'
    LeaseRenewedEvent:
      type: object
      description: The host is alive, which banks the time so far.
      required:
      - type
      - conversation_id
      - turn_id
      properties:
        type:
          type: string
          enum:
          - lease.renewed
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: The conversation, which is created on first use.
        turn_id:
          $ref: '#/components/schemas/Id'
          description: 'The turn: one request and its reply.'
        attempt:
          type:
          - integer
          - 'null'
          format: int32
          description: Which try at the turn this is, from 1. A higher attempt takes the turn over.
          minimum: 1
        agent:
          type:
          - string
          - 'null'
          description: A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
        at:
          oneOf:
          - $ref: '#/components/schemas/At'
            description: When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
          - type: 'null'
        event_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: A second event with this id in the conversation is ignored. `usage.recorded` needs one.
          - type: 'null'
    LeaseResumedEvent:
      type: object
      description: A paused or queued turn runs.
      required:
      - type
      - conversation_id
      - turn_id
      properties:
        type:
          type: string
          enum:
          - lease.resumed
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: The conversation, which is created on first use.
        turn_id:
          $ref: '#/components/schemas/Id'
          description: 'The turn: one request and its reply.'
        attempt:
          type:
          - integer
          - 'null'
          format: int32
          description: Which try at the turn this is, from 1. A higher attempt takes the turn over.
          minimum: 1
        agent:
          type:
          - string
          - 'null'
          description: A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
        at:
          oneOf:
          - $ref: '#/components/schemas/At'
            description: When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
          - type: 'null'
        event_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: A second event with this id in the conversation is ignored. `usage.recorded` needs one.
          - type: 'null'
    LeaseStartedEvent:
      type: object
      description: A turn begins.
      required:
      - type
      - conversation_id
      - turn_id
      properties:
        type:
          type: string
          enum:
          - lease.started
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: The conversation, which is created on first use.
        turn_id:
          $ref: '#/components/schemas/Id'
          description: 'The turn: one request and its reply.'
        state:
          oneOf:
          - type: string
            enum:
            - running
            - queued
            - paused
          - type: 'null'
          description: How it begins; by default running.
        kind:
          oneOf:
          - type: string
            enum:
            - reply
            - maintenance
            - subagent
          - type: 'null'
          description: Only a reply, the default, has a clock and shows on the row.
        origin:
          type:
          - string
          - 'null'
          description: |-
            Where the turn comes from: web (the default) or hook; the unattended scheduled, trigger, goal_tick or
            pr_review; or the quiet cli, tui, messaging or shadow. Any other word is kept and acts like web.
        request:
          type:
          - string
          - 'null'
          description: What the person asked.
        project_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: The conversation's project. The first to arrive stays.
          - type: 'null'
        user_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: The conversation's user. The first to arrive stays.
          - type: 'null'
        task_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: Groups turns within a total.
          - type: 'null'
        cwd:
          type:
          - string
          - 'null'
          description: The folder that relative paths start from.
        ttl_seconds:
          type:
          - number
          - 'null'
          format: double
          description: How long the running turn may be silent before it counts as lost. 0 means for ever.
          minimum: 0
        attempt:
          type:
          - integer
          - 'null'
          format: int32
          description: Which try at the turn this is, from 1. A higher attempt takes the turn over.
          minimum: 1
        agent:
          type:
          - string
          - 'null'
          description: A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
        at:
          oneOf:
          - $ref: '#/components/schemas/At'
            description: When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
          - type: 'null'
        event_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: A second event with this id in the conversation is ignored. `usage.recorded` needs one.
          - type: 'null'
    Match:
      type: object
      required:
      - turn_id
      - text
      properties:
        turn_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: Null when the title or the id matched.
          - type: 'null'
        text:
          $ref: '#/components/schemas/Text'
          description: A snippet in plain text.
    Me:
      type: object
      description: What the caller's token may do.
      required:
      - name
      - scopes
      - user_id
      - projects
      - edit
      - expires_at
      properties:
        name:
          type:
          - string
          - 'null'
          description: An access token's name in the settings.
        scopes:
          type: array
          items:
            type: string
          description: Any of ingest, read and admin. A token with admin lists all three.
          example:
          - read
        user_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: A viewer token's user, whose read marks rows show.
          - type: 'null'
        projects:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/Id'
          description: The projects that it reaches whole. Null if it reaches everything.
        edit:
          type: boolean
          description: It is a viewer token that may edit and delete the rows of its own user.
        expires_at:
          oneOf:
          - $ref: '#/components/schemas/Time'
            description: When a viewer token runs out.
          - type: 'null'
    Message:
      type: object
      required:
      - message_id
      - role
      - content
      - metadata
      - streaming
      - at
      properties:
        message_id:
          $ref: '#/components/schemas/Id'
        role:
          type: string
          example: user
        content:
          description: Any JSON, as it was sent. Null once retention has removed it.
        metadata:
          description: Any JSON, as it was sent.
        streaming:
          type: boolean
        at:
          $ref: '#/components/schemas/Time'
    MessagePage:
      type: object
      required:
      - items
      - next_cursor
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Message'
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next page. Null on the last.
        warnings:
          type: array
          items:
            type: string
          description: Names the parameters that were not understood.
    MessageSavedEvent:
      type: object
      description: Stores a message whole.
      required:
      - type
      - conversation_id
      - message_id
      - role
      properties:
        type:
          type: string
          enum:
          - message.saved
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: The conversation, which is created on first use.
        turn_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: The turn that a message belongs to; by default the newest. Other events ignore it.
          - type: 'null'
        message_id:
          $ref: '#/components/schemas/Id'
          description: Saving an id again replaces the message.
        role:
          type: string
          description: Who wrote it. A whole message of the role assistant can be the turn's reply.
        content:
          description: The body, which is kept as it was sent.
        metadata:
          description: The host's own data about the message.
        streaming:
          type:
          - boolean
          - 'null'
          description: More of it is to come.
        attempt:
          type:
          - integer
          - 'null'
          format: int32
          description: Which try at the turn this is, from 1. A higher attempt takes the turn over.
          minimum: 1
        agent:
          type:
          - string
          - 'null'
          description: A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
        at:
          oneOf:
          - $ref: '#/components/schemas/At'
            description: When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
          - type: 'null'
        event_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: A second event with this id in the conversation is ignored. `usage.recorded` needs one.
          - type: 'null'
    MessageStats:
      type: object
      required:
      - count
      - first_role
      - latest_at
      properties:
        count:
          type: integer
          format: int64
        first_role:
          type:
          - string
          - 'null'
        latest_at:
          oneOf:
          - $ref: '#/components/schemas/Time'
          - type: 'null'
    Metadata:
      type: object
      description: The host posts a finished line, facts or an outcome.
      required:
      - kind
      properties:
        kind:
          $ref: '#/components/schemas/MetadataKind'
          description: What is posted.
        text:
          type:
          - string
          - 'null'
          description: The line of an activity or an outcome, which both need one. It is shown as it is.
        provenance:
          oneOf:
          - type: string
            enum:
            - narration
            - tool
            - workflow
            - model
            - excerpt
            - wait
          - type: 'null'
          description: Where an activity came from; by default narration. An outcome's is always workflow.
        pinned:
          type:
          - boolean
          - 'null'
          description: Holds an activity in place until the next one or the end.
        facts:
          type:
          - object
          - 'null'
          description: Whole numbers by name, for the kind facts. `files_changed` replaces the counted figure.
          additionalProperties:
            type: integer
            format: int64
            minimum: 0
          propertyNames:
            type: string
        origin:
          type:
          - string
          - 'null'
          description: |-
            Where the turn comes from: web (the default) or hook; the unattended scheduled, trigger, goal_tick or
            pr_review; or the quiet cli, tui, messaging or shadow. Any other word is kept and acts like web.
        request:
          type:
          - string
          - 'null'
          description: What the person asked.
        project_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: The conversation's project. The first to arrive stays.
          - type: 'null'
        user_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: The conversation's user. The first to arrive stays.
          - type: 'null'
        task_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: Groups turns within a total.
          - type: 'null'
        cwd:
          type:
          - string
          - 'null'
          description: The folder that relative paths start from.
        ttl_seconds:
          type:
          - number
          - 'null'
          format: double
          description: How long the running turn may be silent before it counts as lost. 0 means for ever.
          minimum: 0
        attempt:
          type:
          - integer
          - 'null'
          format: int32
          description: Which try at the turn this is, from 1. A higher attempt takes the turn over.
          minimum: 1
        agent:
          type:
          - string
          - 'null'
          description: A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
        at:
          oneOf:
          - $ref: '#/components/schemas/At'
            description: When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
          - type: 'null'
        event_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: A second event with this id in the conversation is ignored. `usage.recorded` needs one.
          - type: 'null'
    MetadataKind:
      type: string
      enum:
      - activity
      - facts
      - outcome
    ModelUsage:
      type: object
      description: The service's own model calls of one day, role and kind.
      required:
      - day
      - role
      - kind
      - calls
      - prompt_tokens
      - completion_tokens
      - total_tokens
      properties:
        day:
          type: string
          description: In UTC.
          example: 2026-03-04
        role:
          type: string
          example: default
        kind:
          type: string
          description: The kind of job.
          example: outcome
        calls:
          type: integer
          format: int64
          description: Requests sent, failed ones included.
        prompt_tokens:
          type: integer
          format: int64
        completion_tokens:
          type: integer
          format: int64
          description: Reasoning included.
        total_tokens:
          type: integer
          format: int64
    ModelUsagePage:
      type: object
      required:
      - items
      - next_cursor
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/ModelUsage'
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next page. Null on the last.
        warnings:
          type: array
          items:
            type: string
          description: Names the parameters that were not understood.
    Notes:
      type: object
      description: The six fields of a summary. One with nothing to say is empty, and one with several things has a line for each.
      required:
      - request
      - investigated
      - learned
      - completed
      - next_steps
      - notes
      properties:
        request:
          $ref: '#/components/schemas/Text'
          description: What the person asked for.
        investigated:
          $ref: '#/components/schemas/Text'
          description: What was looked at.
        learned:
          $ref: '#/components/schemas/Text'
          description: What turned out to be true.
        completed:
          $ref: '#/components/schemas/Text'
          description: What was done.
        next_steps:
          $ref: '#/components/schemas/Text'
          description: What is left.
        notes:
          $ref: '#/components/schemas/Text'
          description: Anything else worth knowing.
    OpenSession:
      allOf:
      - $ref: '#/components/schemas/Notes'
      - type: object
        required:
        - conversation_id
        - files
        - updated_at
        properties:
          conversation_id:
            $ref: '#/components/schemas/Id'
          files:
            type: array
            items:
              type: string
          updated_at:
            $ref: '#/components/schemas/Time'
            description: When the latest of its turns ended.
      description: An excerpt of the finished turns that no summary covers yet.
    Outcome:
      type: object
      description: What a turn did or found, in one line.
      required:
      - text
      - provenance
      properties:
        text:
          $ref: '#/components/schemas/Text'
        provenance:
          $ref: '#/components/schemas/Provenance'
    OutcomeStatus:
      type: string
      description: Where the outcome line is, or why there is none. One of pending, published, cancelled, interrupted, quiet_origin, disabled, short_circuited, no_answer, stale, budget, timeout, model_error, secret, empty; later releases may add values.
      examples:
      - pending
      - published
      - cancelled
      - interrupted
      - quiet_origin
      - disabled
      - short_circuited
      - no_answer
      - stale
      - budget
      - timeout
      - model_error
      - secret
      - empty
    Phase:
      type: string
      description: What a turn's clock was doing. One of running, waiting, paused, queued, lost; later releases may add values.
      examples:
      - running
      - waiting
      - paused
      - queued
      - lost
    PreviousOutcome:
      type: object
      required:
      - text
      - provenance
      - turn_id
      properties:
        text:
          $ref: '#/components/schemas/Text'
        provenance:
          $ref: '#/components/schemas/Provenance'
        turn_id:
          $ref: '#/components/schemas/Id'
    Problem:
      type: object
      description: What went wrong (RFC 9457).
      required:
      - title
      - status
      - code
      - detail
      properties:
        title:
          type: string
          example: Unprocessable Entity
        status:
          type: integer
          format: int32
          example: 422
          minimum: 0
        code:
          type: string
          description: Stable, for programs.
          example: invalid_event
        detail:
          type: string
          description: The cause, for people. Its wording may change.
          example: 'event 0: turn_id is required; nothing was stored'
        errors:
          type: array
          items:
            $ref: '#/components/schemas/FieldError'
          description: For an invalid body, the first 100 mistakes.
    Project:
      type: object
      description: A project, or the part of it that the token can read.
      required:
      - project_id
      - conversations
      - attention
      - timing
      - usage
      - updated_at
      properties:
        project_id:
          $ref: '#/components/schemas/Id'
        conversations:
          type: integer
          format: int64
          description: How many it has, archived ones included.
        attention:
          type: integer
          format: int64
          description: How many of them need a person.
        timing:
          $ref: '#/components/schemas/Timing'
        usage:
          $ref: '#/components/schemas/Usage'
        updated_at:
          oneOf:
          - $ref: '#/components/schemas/Time'
            description: The latest `updated_at` of its conversations.
          - type: 'null'
    ProjectPage:
      type: object
      required:
      - items
      - next_cursor
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Project'
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next page. Null on the last.
        warnings:
          type: array
          items:
            type: string
          description: Names the parameters that were not understood.
    Provenance:
      type: string
      description: Where a text came from. One of narration, tool, workflow, model, excerpt, wait, edited; later releases may add values.
      examples:
      - narration
      - tool
      - workflow
      - model
      - excerpt
      - wait
      - edited
    QuestionAskedEvent:
      type: object
      description: A wait opens, and the clock stops.
      required:
      - type
      - conversation_id
      - turn_id
      properties:
        type:
          type: string
          enum:
          - question.asked
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: The conversation, which is created on first use.
        turn_id:
          $ref: '#/components/schemas/Id'
          description: 'The turn: one request and its reply.'
        wait_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: Tells waits of one kind apart. Those with no id count as one.
          - type: 'null'
        text:
          type:
          - string
          - 'null'
          description: What the person is asked. It is the row's line while the wait is open.
        attempt:
          type:
          - integer
          - 'null'
          format: int32
          description: Which try at the turn this is, from 1. A higher attempt takes the turn over.
          minimum: 1
        agent:
          type:
          - string
          - 'null'
          description: A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
        at:
          oneOf:
          - $ref: '#/components/schemas/At'
            description: When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
          - type: 'null'
        event_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: A second event with this id in the conversation is ignored. `usage.recorded` needs one.
          - type: 'null'
    QuestionResolvedEvent:
      type: object
      description: A wait closes.
      required:
      - type
      - conversation_id
      - turn_id
      properties:
        type:
          type: string
          enum:
          - question.resolved
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: The conversation, which is created on first use.
        turn_id:
          $ref: '#/components/schemas/Id'
          description: 'The turn: one request and its reply.'
        wait_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: Without it, every wait of this kind closes.
          - type: 'null'
        attempt:
          type:
          - integer
          - 'null'
          format: int32
          description: Which try at the turn this is, from 1. A higher attempt takes the turn over.
          minimum: 1
        agent:
          type:
          - string
          - 'null'
          description: A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
        at:
          oneOf:
          - $ref: '#/components/schemas/At'
            description: When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
          - type: 'null'
        event_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: A second event with this id in the conversation is ignored. `usage.recorded` needs one.
          - type: 'null'
    Reason:
      type: string
      description: Why an event was ignored. One of duplicate, no_clock, turn_ended, stale_turn, quiet_origin, disabled, no_tool_calls, nothing_new, deleted, superseded, conflict; later releases may add values.
      examples:
      - duplicate
      - no_clock
      - turn_ended
      - stale_turn
      - quiet_origin
      - disabled
      - no_tool_calls
      - nothing_new
      - deleted
      - superseded
      - conflict
    RecoveredWait:
      type: object
      required:
      - kind
      properties:
        kind:
          type: string
          enum:
          - question
          - approval
          - review
        wait_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
          - type: 'null'
        text:
          type:
          - string
          - 'null'
    ReportsTaken:
      type: object
      required:
      - reports
      properties:
        reports:
          type: integer
          description: How many reports were read, repeats included.
          minimum: 0
    Reset:
      type: object
      description: Changes were missed, so list again.
    Results:
      type: object
      required:
      - results
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/EventResult'
          description: One for each event, in order.
        warnings:
          type: array
          items:
            type: string
          description: Names the parameters that were not understood.
    Retried:
      type: object
      description: What became of the failed jobs that were to be retried.
      required:
      - retried
      - stale
      - damaged
      properties:
        retried:
          type: integer
          description: These were queued again.
          minimum: 0
        stale:
          type: integer
          description: The results of these were no longer wanted, so they have left the list.
          minimum: 0
        damaged:
          type: integer
          description: The conversations of these cannot be read, so they stay failed.
          minimum: 0
        warnings:
          type: array
          items:
            type: string
          description: Names the fields and parameters that were not understood.
    ReviewRequestedEvent:
      type: object
      description: A wait opens, and the clock stops.
      required:
      - type
      - conversation_id
      - turn_id
      properties:
        type:
          type: string
          enum:
          - review.requested
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: The conversation, which is created on first use.
        turn_id:
          $ref: '#/components/schemas/Id'
          description: 'The turn: one request and its reply.'
        wait_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: Tells waits of one kind apart. Those with no id count as one.
          - type: 'null'
        text:
          type:
          - string
          - 'null'
          description: What the person is asked. It is the row's line while the wait is open.
        attempt:
          type:
          - integer
          - 'null'
          format: int32
          description: Which try at the turn this is, from 1. A higher attempt takes the turn over.
          minimum: 1
        agent:
          type:
          - string
          - 'null'
          description: A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
        at:
          oneOf:
          - $ref: '#/components/schemas/At'
            description: When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
          - type: 'null'
        event_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: A second event with this id in the conversation is ignored. `usage.recorded` needs one.
          - type: 'null'
    ReviewResolvedEvent:
      type: object
      description: A wait closes.
      required:
      - type
      - conversation_id
      - turn_id
      properties:
        type:
          type: string
          enum:
          - review.resolved
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: The conversation, which is created on first use.
        turn_id:
          $ref: '#/components/schemas/Id'
          description: 'The turn: one request and its reply.'
        wait_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: Without it, every wait of this kind closes.
          - type: 'null'
        attempt:
          type:
          - integer
          - 'null'
          format: int32
          description: Which try at the turn this is, from 1. A higher attempt takes the turn over.
          minimum: 1
        agent:
          type:
          - string
          - 'null'
          description: A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
        at:
          oneOf:
          - $ref: '#/components/schemas/At'
            description: When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
          - type: 'null'
        event_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: A second event with this id in the conversation is ignored. `usage.recorded` needs one.
          - type: 'null'
    RoundEvent:
      type: object
      description: The model has answered with tool calls.
      required:
      - type
      - conversation_id
      - turn_id
      properties:
        type:
          type: string
          enum:
          - round
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: The conversation, which is created on first use.
        turn_id:
          $ref: '#/components/schemas/Id'
          description: 'The turn: one request and its reply.'
        narration:
          type:
          - string
          - 'null'
          description: What the agent said before its calls. The headline is made from it.
        tool_calls:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/ToolCall'
          description: |-
            The calls, each with any of `name`, `path`, `description`, `gated` and `reason`. With an empty list, the round
            is ignored.
        attempt:
          type:
          - integer
          - 'null'
          format: int32
          description: Which try at the turn this is, from 1. A higher attempt takes the turn over.
          minimum: 1
        agent:
          type:
          - string
          - 'null'
          description: A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
        at:
          oneOf:
          - $ref: '#/components/schemas/At'
            description: When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
          - type: 'null'
        event_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: A second event with this id in the conversation is ignored. `usage.recorded` needs one.
          - type: 'null'
    Row:
      type: object
      description: One conversation, as its list shows it.
      required:
      - id
      - version
      - project_id
      - user_id
      - title
      - display_title
      - title_source
      - archived
      - pinned
      - tags
      - metadata
      - url
      - state
      - turn_id
      - task_id
      - origin
      - subtitle
      - meta
      - request
      - activity
      - facts
      - outcome
      - outcome_status
      - previous_outcome
      - waits
      - attention
      - summary
      - usage
      - message_stats
      - updated_at
      - attention_at
      - timing
      - turn_timing
      properties:
        id:
          $ref: '#/components/schemas/Id'
        version:
          type: integer
          format: int64
          description: Rises with every change. Of two copies, keep the higher.
        project_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
          - type: 'null'
        user_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
          - type: 'null'
        title:
          oneOf:
          - $ref: '#/components/schemas/Text'
            description: The title that the host or a person gave.
          - type: 'null'
        display_title:
          type: string
          description: 'The name to show: the title, else a model''s, else the first real request, else the task or the id.'
          example: Why is the VAT line missing?
        title_source:
          $ref: '#/components/schemas/TitleSource'
        archived:
          type: boolean
        pinned:
          type: boolean
        tags:
          type: array
          items:
            $ref: '#/components/schemas/Text'
        metadata:
          type: object
          description: The host's own data.
          additionalProperties: {}
          propertyNames:
            type: string
        url:
          oneOf:
          - $ref: '#/components/schemas/Text'
            description: A link back to the host.
          - type: 'null'
        state:
          $ref: '#/components/schemas/State'
          description: The newest turn's.
        turn_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: The turn that the row shows.
          - type: 'null'
        task_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: That turn's task, or the task whose schedule the row has.
          - type: 'null'
        origin:
          type:
          - string
          - 'null'
          example: web
        subtitle:
          type:
          - string
          - 'null'
          description: The line to show under the name.
          example: 'explore: Reading the parser'
        meta:
          type:
          - string
          - 'null'
          description: The files chip. Null at zero.
          example: ±3 files
        request:
          oneOf:
          - $ref: '#/components/schemas/Text'
            description: The request's first line, while the turn is live.
          - type: 'null'
        activity:
          oneOf:
          - $ref: '#/components/schemas/Activity'
            description: The current line, and after the end the last headline.
          - type: 'null'
        facts:
          type: object
          description: '`files_changed`, and any other facts that the host posted.'
          additionalProperties:
            type: integer
            format: int64
          propertyNames:
            type: string
          example:
            files_changed: 3
        outcome:
          oneOf:
          - $ref: '#/components/schemas/Outcome'
          - type: 'null'
        outcome_status:
          oneOf:
          - $ref: '#/components/schemas/OutcomeStatus'
          - type: 'null'
        previous_outcome:
          oneOf:
          - $ref: '#/components/schemas/PreviousOutcome'
            description: The latest outcome of an earlier turn.
          - type: 'null'
        waits:
          type: array
          items:
            $ref: '#/components/schemas/Wait'
          description: The open waits of all live turns, oldest first, 100 at most.
        attention:
          oneOf:
          - $ref: '#/components/schemas/Attention'
            description: Why the row needs a person, if it does.
          - type: 'null'
        summary:
          oneOf:
          - $ref: '#/components/schemas/RowSummary'
            description: Its newest session summary.
          - type: 'null'
        usage:
          $ref: '#/components/schemas/Usage'
          description: Of the whole conversation.
        message_stats:
          $ref: '#/components/schemas/MessageStats'
        updated_at:
          $ref: '#/components/schemas/Time'
          description: The latest start, end, wait or message. The list is in this order.
        attention_at:
          oneOf:
          - $ref: '#/components/schemas/Time'
            description: When a wait last opened, a turn ended or an outcome arrived.
          - type: 'null'
        timing:
          $ref: '#/components/schemas/Timing'
          description: Of the whole conversation.
        turn_timing:
          oneOf:
          - $ref: '#/components/schemas/Timing'
            description: Of the turn that the row shows.
          - type: 'null'
        unread:
          type: boolean
          description: Whether there is news since the reader last marked the row read. Only with a viewer token or `reader`.
        match:
          $ref: '#/components/schemas/Match'
          description: Where the words of `q` were found. Only in a search.
        messages:
          $ref: '#/components/schemas/MessagePage'
          description: Only on rows that `detail_id` names.
        warnings:
          type: array
          items:
            type: string
          description: Names the parameters and fields that were not understood.
    RowPage:
      type: object
      required:
      - items
      - next_cursor
      - stream_cursor
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Row'
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next page. Null on the last.
        stream_cursor:
          type: string
          description: Pass the first page's to `/v1/stream` as `cursor`, and no later change is missed.
        warnings:
          type: array
          items:
            type: string
          description: Names the parameters that were not understood.
    RowSummary:
      type: object
      required:
      - id
      - status
      - provenance
      properties:
        id:
          $ref: '#/components/schemas/Id'
        status:
          $ref: '#/components/schemas/SummaryStatus'
        provenance:
          $ref: '#/components/schemas/Provenance'
    ScheduledTask:
      type: object
      description: A task's schedule. It tells nothing of the runs, since setting a schedule does not need the scope `read`.
      required:
      - task_id
      - project_id
      - conversation_id
      - schedule
      - next_due_at
      properties:
        task_id:
          $ref: '#/components/schemas/Id'
        project_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
          - type: 'null'
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: The task's row, whose turns are its runs.
        schedule:
          $ref: '#/components/schemas/TaskSchedule'
        next_due_at:
          oneOf:
          - $ref: '#/components/schemas/Time'
            description: When a run is next expected. It is null while the task is paused.
          - type: 'null'
        warnings:
          type: array
          items:
            type: string
          description: Names the fields and parameters that were not understood.
    SessionEndedEvent:
      type: object
      description: Stores a summary of the session, and expires its live leases.
      required:
      - type
      - conversation_id
      properties:
        type:
          type: string
          enum:
          - session.ended
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: The conversation, which is created on first use.
        turn_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: The turn that a message belongs to; by default the newest. Other events ignore it.
          - type: 'null'
        reason:
          type:
          - string
          - 'null'
          description: Why it ended. It is accepted and not kept.
        at:
          oneOf:
          - $ref: '#/components/schemas/At'
            description: When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
          - type: 'null'
        event_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: A second event with this id in the conversation is ignored. `usage.recorded` needs one.
          - type: 'null'
    State:
      type: string
      description: The state of a turn, and of the row that shows it. One of idle, queued, running, paused, waiting, finished, failed, cancelled, interrupted, missed; later releases may add values.
      examples:
      - idle
      - queued
      - running
      - paused
      - waiting
      - finished
      - failed
      - cancelled
      - interrupted
      - missed
    Stats:
      type: object
      required:
      - items
      - from
      - to
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/StatsItem'
          description: In the order of their keys. A key with no time and no turn is left out.
        from:
          type: string
          format: date
        to:
          type: string
          format: date
        warnings:
          type: array
          items:
            type: string
          description: Names the parameters that were not understood.
    StatsItem:
      type: object
      required:
      - key
      - duration_ms
      - waiting_ms
      - turns
      - failed
      - usage
      - incomplete
      properties:
        key:
          type:
          - string
          - 'null'
          description: A day, an id or an origin. It is null for the turns that have no project, user or task.
          example: 2026-03-04
        duration_ms:
          type: integer
          format: int64
          description: Running time within the days asked for, without waits.
        waiting_ms:
          type: integer
          format: int64
          description: Time with at least one wait open.
        turns:
          type: integer
          format: int64
          description: The turns that started within the days asked for. The fields below are about these turns.
        failed:
          type: integer
          format: int64
        usage:
          $ref: '#/components/schemas/Usage'
        incomplete:
          type: boolean
          description: Some of their running time is unknown, so `duration_ms` is a lower bound.
    StreamEvent:
      description: One server-sent event, with its data read as JSON. Later releases may add events.
      oneOf:
      - type: object
        required:
        - event
        - data
        properties:
          event:
            type: string
            enum:
            - conversation.row
          id:
            type: string
          data:
            $ref: '#/components/schemas/Row'
      - type: object
        required:
        - event
        - data
        properties:
          event:
            type: string
            enum:
            - conversation.turn_metadata
          id:
            type: string
          data:
            $ref: '#/components/schemas/TurnMetadata'
      - type: object
        required:
        - event
        - data
        properties:
          event:
            type: string
            enum:
            - conversation.deleted
          id:
            type: string
          data:
            $ref: '#/components/schemas/Deleted'
      - type: object
        required:
        - event
        - data
        properties:
          event:
            type: string
            enum:
            - durations
          id:
            type: string
          data:
            $ref: '#/components/schemas/Durations'
      - type: object
        required:
        - event
        - data
        properties:
          event:
            type: string
            enum:
            - reset
          id:
            type: string
          data:
            $ref: '#/components/schemas/Reset'
      - type: object
        required:
        - event
        - data
        properties:
          event:
            type: string
            enum:
            - unavailable
          id:
            type: string
          data:
            $ref: '#/components/schemas/Problem'
    Summary:
      allOf:
      - $ref: '#/components/schemas/Notes'
      - type: object
        required:
        - id
        - conversation_id
        - status
        - provenance
        - files
        - created_at
        properties:
          id:
            $ref: '#/components/schemas/Id'
          conversation_id:
            $ref: '#/components/schemas/Id'
          project_id:
            oneOf:
            - $ref: '#/components/schemas/Id'
            - type: 'null'
          user_id:
            oneOf:
            - $ref: '#/components/schemas/Id'
            - type: 'null'
          status:
            $ref: '#/components/schemas/SummaryStatus'
          provenance:
            $ref: '#/components/schemas/Provenance'
          error:
            oneOf:
            - $ref: '#/components/schemas/Text'
              description: Why the model's text never came.
            - type: 'null'
          files:
            type: array
            items:
              type: string
            description: The files written, relative to the project, 500 at most. Those that the most turns changed come first.
          created_at:
            $ref: '#/components/schemas/Time'
            description: When the session ended.
          match:
            oneOf:
            - $ref: '#/components/schemas/Match'
              description: Where the words of `q` were found. Only in a search.
            - type: 'null'
          warnings:
            type: array
            items:
              type: string
            description: Names what was not understood in the request.
      description: One ended session. It starts as an excerpt, which a model's text or a person's correction then replaces.
    SummaryEdit:
      type: object
      description: Corrections, of up to 2,000 characters each. A field that is left out stays, and an empty string clears it.
      properties:
        request:
          type:
          - string
          - 'null'
        investigated:
          type:
          - string
          - 'null'
        learned:
          type:
          - string
          - 'null'
        completed:
          type:
          - string
          - 'null'
        next_steps:
          type:
          - string
          - 'null'
        notes:
          type:
          - string
          - 'null'
    SummaryPage:
      type: object
      required:
      - items
      - next_cursor
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Summary'
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next page. Null on the last.
        warnings:
          type: array
          items:
            type: string
          description: Names the parameters that were not understood.
    SummaryStatus:
      type: string
      description: Whether a model has yet to write a summary. One of pending, ready, failed; later releases may add values.
      examples:
      - pending
      - ready
      - failed
    Taken:
      type: object
      description: The reply to an AG-UI body.
      required:
      - events
      properties:
        events:
          type: integer
          description: How many AG-UI events were read.
          example: 3
          minimum: 0
    Task:
      type: object
      description: A task that has a schedule or has reported a run.
      required:
      - task_id
      - project_id
      - conversation_id
      - schedule
      - next_due_at
      - last_success_at
      - state
      - subtitle
      - attention
      - runs
      properties:
        task_id:
          $ref: '#/components/schemas/Id'
        project_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
          - type: 'null'
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: The task's row, whose turns are its runs.
        schedule:
          oneOf:
          - $ref: '#/components/schemas/TaskSchedule'
          - type: 'null'
        next_due_at:
          oneOf:
          - $ref: '#/components/schemas/Time'
            description: When a run is next expected. It is in the past while a run is late, and null while the task is paused.
          - type: 'null'
        last_success_at:
          oneOf:
          - $ref: '#/components/schemas/Time'
            description: When a run last finished.
          - type: 'null'
        state:
          $ref: '#/components/schemas/State'
          description: As on its row.
        subtitle:
          type:
          - string
          - 'null'
          description: As on its row.
          example: Exported 312 invoices
        attention:
          oneOf:
          - $ref: '#/components/schemas/Attention'
            description: As on its row.
          - type: 'null'
        runs:
          type: array
          items:
            $ref: '#/components/schemas/TaskRun'
          description: The last ten, newest first.
    TaskDuration:
      type: object
      required:
      - task_id
      - timing
      - usage
      properties:
        task_id:
          $ref: '#/components/schemas/Id'
        timing:
          $ref: '#/components/schemas/Timing'
        usage:
          $ref: '#/components/schemas/Usage'
    TaskPage:
      type: object
      required:
      - items
      - next_cursor
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Task'
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next page. Null on the last.
        warnings:
          type: array
          items:
            type: string
          description: Names the parameters that were not understood.
    TaskRun:
      type: object
      required:
      - turn_id
      - state
      - started_at
      - duration_ms
      - incomplete
      properties:
        turn_id:
          $ref: '#/components/schemas/Id'
        state:
          $ref: '#/components/schemas/State'
        started_at:
          oneOf:
          - $ref: '#/components/schemas/Time'
          - type: 'null'
        duration_ms:
          type: integer
          format: int64
        incomplete:
          type: boolean
          description: Some of its time is unknown, as for a run that only reported its end.
    TaskSchedule:
      type: object
      description: 'When a task should run: by `schedule` or by `every_seconds`.'
      properties:
        schedule:
          type:
          - string
          - 'null'
          description: A cron expression, or a nickname such as `@daily`.
          example: 0 2 * * *
        tz:
          type:
          - string
          - 'null'
          description: The time zone of `schedule`.
          default: UTC
          example: Europe/Berlin
        every_seconds:
          type:
          - number
          - 'null'
          format: double
          description: A run is due this long after the latest start, or else after registration.
          minimum: 0.1
        grace_seconds:
          type:
          - number
          - 'null'
          format: double
          description: How late a run may start before it counts as missed.
          default: 300
          minimum: 0
        paused:
          type:
          - boolean
          - 'null'
          description: A paused task misses nothing. If this is left out, the task stays as it is.
    Text:
      type: string
      description: Text in which secrets read `[secret]`.
    Time:
      type: string
      format: date-time
      description: RFC 3339 in UTC, with milliseconds.
      example: 2026-03-04T10:00:00.000Z
    Timing:
      type: object
      description: Time spent. To make it tick, add the time since the reply arrived, times `running_count` or `waiting_count`.
      required:
      - duration_ms
      - waiting_ms
      - running_count
      - waiting_count
      - incomplete
      - as_of
      - display
      properties:
        duration_ms:
          type: integer
          format: int64
          description: Running time up to `as_of`, without waits.
          example: 9000
        waiting_ms:
          type: integer
          format: int64
          description: Time with at least one wait open, up to `as_of`.
          example: 150000
        running_count:
          type: integer
          format: int64
          description: Clocks that are running now.
        waiting_count:
          type: integer
          format: int64
          description: Turns that are waiting now.
        incomplete:
          type: boolean
          description: Some running time is unknown, so `duration_ms` is a lower bound.
        as_of:
          $ref: '#/components/schemas/Time'
        display:
          type: string
          example: 9s
    TitleSource:
      type: string
      description: Where a row's name came from. One of host, model, request, none; later releases may add values.
      examples:
      - host
      - model
      - request
      - none
    ToolCall:
      type: object
      description: A round with no narration gets its headline from its calls.
      properties:
        name:
          type:
          - string
          - 'null'
          description: The tool.
        path:
          type:
          - string
          - 'null'
          description: The file that it works on.
        description:
          type:
          - string
          - 'null'
          description: What the call does, in a few words.
        gated:
          type:
          - boolean
          - 'null'
          description: The call needs approval.
        reason:
          type:
          - string
          - 'null'
          description: Why a gated call is wanted. The first one is preferred as the headline.
    ToolFinishedEvent:
      type: object
      description: A tool call ended.
      required:
      - type
      - conversation_id
      - turn_id
      - tool
      properties:
        type:
          type: string
          enum:
          - tool.finished
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: The conversation, which is created on first use.
        turn_id:
          $ref: '#/components/schemas/Id'
          description: 'The turn: one request and its reply.'
        tool:
          type: string
          description: The tool. `write_file` and `replace_in_file` are writes.
        ok:
          type:
          - boolean
          - 'null'
          description: Whether it succeeded; by default true. Only a successful write counts.
        path:
          type:
          - string
          - 'null'
          description: The file that it wrote.
        is_write:
          type:
          - boolean
          - 'null'
          description: Makes any tool a write.
        attempt:
          type:
          - integer
          - 'null'
          format: int32
          description: Which try at the turn this is, from 1. A higher attempt takes the turn over.
          minimum: 1
        agent:
          type:
          - string
          - 'null'
          description: A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
        at:
          oneOf:
          - $ref: '#/components/schemas/At'
            description: When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
          - type: 'null'
        event_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: A second event with this id in the conversation is ignored. `usage.recorded` needs one.
          - type: 'null'
    Turn:
      type: object
      description: One request and its reply.
      required:
      - turn_id
      - state
      - attempt
      - origin
      - request
      - timing
      - usage
      - models
      - facts
      - files
      - outcome
      - outcome_status
      - outcome_detail
      - error
      - exit_code
      - output_tail
      - task_id
      - started_at
      - ended_at
      properties:
        turn_id:
          $ref: '#/components/schemas/Id'
        state:
          $ref: '#/components/schemas/State'
        attempt:
          type: integer
          format: int32
          description: Which try this is, from 1.
          example: 1
          minimum: 0
        origin:
          type: string
          example: web
        request:
          oneOf:
          - $ref: '#/components/schemas/Text'
            description: The whole request, as it was sent.
          - type: 'null'
        timing:
          $ref: '#/components/schemas/Timing'
        usage:
          $ref: '#/components/schemas/Usage'
        models:
          type: array
          items:
            $ref: '#/components/schemas/Text'
          description: The models that its usage named.
        facts:
          type: object
          additionalProperties:
            type: integer
            format: int64
          propertyNames:
            type: string
          example:
            files_changed: 1
        files:
          type: array
          items:
            type: string
          description: The files written, relative to the turn's `cwd` if they lie under it.
          example:
          - src/export.py
        outcome:
          oneOf:
          - $ref: '#/components/schemas/Outcome'
          - type: 'null'
        outcome_status:
          oneOf:
          - $ref: '#/components/schemas/OutcomeStatus'
          - type: 'null'
        outcome_detail:
          type:
          - string
          - 'null'
          description: The status in a sentence.
        error:
          oneOf:
          - $ref: '#/components/schemas/Text'
            description: What the host reported with the end.
          - type: 'null'
        exit_code:
          type:
          - integer
          - 'null'
          format: int64
        output_tail:
          oneOf:
          - $ref: '#/components/schemas/Text'
            description: The end of a command's output.
          - type: 'null'
        task_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
          - type: 'null'
        started_at:
          oneOf:
          - $ref: '#/components/schemas/Time'
            description: The start, or the earliest event of a turn with no known start.
          - type: 'null'
        ended_at:
          oneOf:
          - $ref: '#/components/schemas/Time'
          - type: 'null'
        reply:
          $ref: '#/components/schemas/Text'
          description: The reply that its outcome was made from. Only when one turn is asked for.
        intervals:
          type: array
          items:
            $ref: '#/components/schemas/Interval'
          description: The timeline. Only when one turn is asked for.
        warnings:
          type: array
          items:
            type: string
          description: Names the parameters that were not understood.
    TurnMetadata:
      allOf:
      - $ref: '#/components/schemas/ChangedPart'
      - type: object
        required:
        - conversation_id
        - turn_id
        properties:
          conversation_id:
            $ref: '#/components/schemas/Id'
          turn_id:
            $ref: '#/components/schemas/Id'
      description: The row's line, facts or outcome changed.
    TurnMetadataEvent:
      type: object
      description: The host posts a finished line, facts or an outcome.
      required:
      - type
      - conversation_id
      - turn_id
      - kind
      properties:
        type:
          type: string
          enum:
          - turn.metadata
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: The conversation, which is created on first use.
        turn_id:
          $ref: '#/components/schemas/Id'
          description: 'The turn: one request and its reply.'
        kind:
          $ref: '#/components/schemas/MetadataKind'
          description: What is posted.
        text:
          type:
          - string
          - 'null'
          description: The line of an activity or an outcome, which both need one. It is shown as it is.
        provenance:
          oneOf:
          - type: string
            enum:
            - narration
            - tool
            - workflow
            - model
            - excerpt
            - wait
          - type: 'null'
          description: Where an activity came from; by default narration. An outcome's is always workflow.
        pinned:
          type:
          - boolean
          - 'null'
          description: Holds an activity in place until the next one or the end.
        facts:
          type:
          - object
          - 'null'
          description: Whole numbers by name, for the kind facts. `files_changed` replaces the counted figure.
          additionalProperties:
            type: integer
            format: int64
            minimum: 0
          propertyNames:
            type: string
        origin:
          type:
          - string
          - 'null'
          description: |-
            Where the turn comes from: web (the default) or hook; the unattended scheduled, trigger, goal_tick or
            pr_review; or the quiet cli, tui, messaging or shadow. Any other word is kept and acts like web.
        request:
          type:
          - string
          - 'null'
          description: What the person asked.
        project_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: The conversation's project. The first to arrive stays.
          - type: 'null'
        user_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: The conversation's user. The first to arrive stays.
          - type: 'null'
        task_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: Groups turns within a total.
          - type: 'null'
        cwd:
          type:
          - string
          - 'null'
          description: The folder that relative paths start from.
        ttl_seconds:
          type:
          - number
          - 'null'
          format: double
          description: How long the running turn may be silent before it counts as lost. 0 means for ever.
          minimum: 0
        attempt:
          type:
          - integer
          - 'null'
          format: int32
          description: Which try at the turn this is, from 1. A higher attempt takes the turn over.
          minimum: 1
        agent:
          type:
          - string
          - 'null'
          description: A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
        at:
          oneOf:
          - $ref: '#/components/schemas/At'
            description: When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
          - type: 'null'
        event_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: A second event with this id in the conversation is ignored. `usage.recorded` needs one.
          - type: 'null'
    TurnPage:
      type: object
      required:
      - items
      - next_cursor
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Turn'
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next page. Null on the last.
        warnings:
          type: array
          items:
            type: string
          description: Names the parameters that were not understood.
    Usage:
      type: object
      description: What the host's own model calls used, as far as it has reported them.
      required:
      - input_tokens
      - output_tokens
      - cached_tokens
      - cost_usd
      properties:
        input_tokens:
          type: integer
          format: int64
        output_tokens:
          type: integer
          format: int64
        cached_tokens:
          type: integer
          format: int64
        cost_usd:
          type:
          - number
          - 'null'
          format: double
          description: In US dollars. Null unless a host has reported a cost.
          example: 0.042
    UsageRecordedEvent:
      type: object
      description: Adds tokens and cost to a turn, also to one that has ended.
      required:
      - type
      - conversation_id
      - turn_id
      - event_id
      properties:
        type:
          type: string
          enum:
          - usage.recorded
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: The conversation, which is created on first use.
        turn_id:
          $ref: '#/components/schemas/Id'
          description: 'The turn: one request and its reply.'
        input_tokens:
          type:
          - integer
          - 'null'
          format: int64
          description: Tokens sent to the model.
          minimum: 0
        output_tokens:
          type:
          - integer
          - 'null'
          format: int64
          description: Tokens that the model wrote.
          minimum: 0
        cached_tokens:
          type:
          - integer
          - 'null'
          format: int64
          description: Tokens read from the provider's cache.
          minimum: 0
        cost_usd:
          type:
          - number
          - 'null'
          format: double
          description: What it cost in US dollars, kept to nine decimal places.
          minimum: 0
        model:
          type:
          - string
          - 'null'
          description: The model's name.
        attempt:
          type:
          - integer
          - 'null'
          format: int32
          description: Which try at the turn this is, from 1. A higher attempt takes the turn over.
          minimum: 1
        agent:
          type:
          - string
          - 'null'
          description: A subagent's role. Its work goes under its parent's turn, and its lease events are ignored.
        at:
          oneOf:
          - $ref: '#/components/schemas/At'
            description: When it happened; by default the time of receipt. Dated events may arrive late, out of order and twice.
          - type: 'null'
        event_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
            description: A second event with this id in the conversation is ignored. `usage.recorded` needs one.
          - type: 'null'
    Wait:
      type: object
      description: A question, approval or review that a person has yet to settle.
      required:
      - kind
      - wait_id
      - turn_id
      - text
      - opened_at
      properties:
        kind:
          $ref: '#/components/schemas/WaitKind'
        wait_id:
          oneOf:
          - $ref: '#/components/schemas/Id'
          - type: 'null'
        turn_id:
          $ref: '#/components/schemas/Id'
        text:
          oneOf:
          - $ref: '#/components/schemas/Text'
          - type: 'null'
        opened_at:
          $ref: '#/components/schemas/Time'
    WaitKind:
      type: string
      description: What a person is asked for. One of question, approval, review; later releases may add values.
      examples:
      - question
      - approval
      - review
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
      description: An access token, or a viewer token (an HS256 JWT). Needed once `[auth]` is set.
  responses:
    BadRequest:
      description: 'A parameter or the body cannot be read: `bad_parameter`, `malformed_body`.'
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    Unauthorized:
      description: 'Tokens are set, and no valid one was sent: `unauthorized`.'
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    Forbidden:
      description: 'Outside the token''s scopes or projects; or, with no tokens set, from a foreign Host or Origin: `forbidden`.'
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    NotFound:
      description: 'It does not exist, or the token may not see it: `not_found`.'
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    Timeout:
      description: 'The body took too long to arrive: `body_timeout`.'
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    TooLarge:
      description: 'Over 32 MiB or 10,000 events: `body_too_large`, `too_many_events`.'
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    UnsupportedEncoding:
      description: 'The body is packed, and not with gzip: `unsupported_encoding`.'
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    InvalidEvent:
      description: 'The body is invalid, and `errors` names each field: `invalid_event`, `invalid_body`.'
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    Internal:
      description: 'The service failed: `internal`.'
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    Unavailable:
      description: 'Try again after `Retry-After`: `busy`, `database_unavailable`.'
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    StorageFull:
      description: 'The database''s disk is full, and nothing was stored: `storage_full`.'
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
