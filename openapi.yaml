openapi: 3.1.0
info:
  title: turnline
  version: 0.1.0
  description: |-
    The service behind an AI agent's conversation list. Hosts post events; turnline keeps each row's state, running time, headline, files, outcome and session summaries true.

    Every error is `application/problem+json`. Later releases may add routes, fields, event types and listed values, so tolerate ones you do not know.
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
            example:
            - type: lease.started
              conversation_id: c1
              turn_id: t1
              request: Why is the VAT line missing?
            - type: lease.ended
              conversation_id: c1
              turn_id: t1
              answer: The filter dropped zero-rated items.
  /v1/conversations/{conversation_id}/turns/{turn_id}/metadata:
    post:
      tags:
      - Events
      summary: Post a finished line, facts or an outcome
      description: The same as a `turn.metadata` event. An outcome posted for an unknown turn makes a finished row.
      operationId: post_metadata
      parameters:
      - name: conversation_id
        in: path
        description: The conversation's id, percent-encoded.
        required: true
        schema:
          type: string
        example: c1
      - name: turn_id
        in: path
        description: The turn's id, percent-encoded.
        required: true
        schema:
          type: string
        example: t1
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
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Metadata'
            example:
              kind: outcome
              text: Exported 312 invoices
  /v1/conversations:
    get:
      tags:
      - Conversations
      summary: List conversations
      description: Newest first, by `updated_at`. No message body is read unless `detail_id` asks for it.
      operationId: list_conversations
      parameters:
      - name: project_id
        in: query
        description: The project's id.
        required: false
        schema:
          type: string
      - name: user_id
        in: query
        description: The user's id.
        required: false
        schema:
          type: string
      - name: task_id
        in: query
        description: Only conversations with a turn of this task.
        required: false
        schema:
          type: string
      - name: state
        in: query
        description: A comma list of states.
        required: false
        schema:
          type: string
        example: running,waiting
      - name: origin
        in: query
        description: A comma list of origins.
        required: false
        schema:
          type: string
        example: web,hook
      - name: archived
        in: query
        description: Whether to list archived rows; false by default.
        required: false
        schema:
          type: string
          enum:
          - 'false'
          - 'true'
          - any
      - name: q
        in: query
        description: Plain words. Each must begin a word of the title, a request or an outcome.
        required: false
        schema:
          type: string
      - name: sort
        in: query
        description: '`attention` puts waiting rows first, the longest wait on top, then failed and interrupted ones.'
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
        description: 'The language of `subtitle`, `meta` and `display`: en, hu or zh. It beats `Accept-Language`.'
        required: false
        schema:
          type: string
        example: en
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
          type: string
        example: c1
      - name: locale
        in: query
        description: 'The language of `subtitle`, `meta` and `display`: en, hu or zh. It beats `Accept-Language`.'
        required: false
        schema:
          type: string
        example: en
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
    delete:
      tags:
      - Conversations
      summary: Delete a conversation
      description: |-
        Its turns, messages, summaries, jobs and share of the totals go too. Its late events are ignored for 7 days, unless
        a start, a posted outcome or a `conversation.updated` dated after the deletion begins it afresh.
      operationId: delete_conversation
      parameters:
      - name: conversation_id
        in: path
        description: The conversation's id, percent-encoded.
        required: true
        schema:
          type: string
        example: c1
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
  /v1/conversations/{conversation_id}/turns:
    get:
      tags:
      - Turns
      summary: List a conversation's turns
      description: Newest first, by when each left the queue.
      operationId: list_turns
      parameters:
      - name: conversation_id
        in: path
        description: The conversation's id, percent-encoded.
        required: true
        schema:
          type: string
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
        description: 'The language of `subtitle`, `meta` and `display`: en, hu or zh. It beats `Accept-Language`.'
        required: false
        schema:
          type: string
        example: en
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
  /v1/conversations/{conversation_id}/turns/{turn_id}:
    get:
      tags:
      - Turns
      summary: Get a turn, with its timeline
      operationId: get_turn
      parameters:
      - name: conversation_id
        in: path
        description: The conversation's id, percent-encoded.
        required: true
        schema:
          type: string
        example: c1
      - name: turn_id
        in: path
        description: The turn's id, percent-encoded.
        required: true
        schema:
          type: string
        example: t1
      - name: locale
        in: query
        description: 'The language of `subtitle`, `meta` and `display`: en, hu or zh. It beats `Accept-Language`.'
        required: false
        schema:
          type: string
        example: en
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
          type: string
        example: c1
      - name: turn_id
        in: path
        description: The turn's id, percent-encoded.
        required: true
        schema:
          type: string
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
          type: string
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
          type: string
      - name: project_id
        in: query
        description: The project to total.
        required: false
        schema:
          type: string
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
        description: 'The language of `subtitle`, `meta` and `display`: en, hu or zh. It beats `Accept-Language`.'
        required: false
        schema:
          type: string
        example: en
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
        | `conversation.row` | the whole row, after any change |
        | `conversation.turn_metadata` | `conversation_id`, `turn_id`, and an activity, facts or outcome payload |
        | `conversation.deleted` | `{id}`; also when a row leaves the filter or the token's reach |
        | `durations` | the `/v1/durations` reply for the `conversation_id` or `project_id` filter, when a clock starts or stops |
        | `reset` | `{}`: the cursor is too old or from another database, so list again |
      operationId: get_stream
      parameters:
      - name: project_id
        in: query
        description: The project's id.
        required: false
        schema:
          type: string
      - name: user_id
        in: query
        description: The user's id.
        required: false
        schema:
          type: string
      - name: conversation_id
        in: query
        description: Only this conversation.
        required: false
        schema:
          type: string
      - name: cursor
        in: query
        description: A list's `stream_cursor`. Changes since then come first.
        required: false
        schema:
          type: string
      - name: Last-Event-ID
        in: header
        description: The last `id` received. It beats `cursor`.
        required: false
        schema:
          type: string
      - name: access_token
        in: query
        description: A viewer token, for clients that cannot send headers. The stream closes at its `exp`.
        required: false
        schema:
          type: string
      - name: locale
        in: query
        description: 'The language of `subtitle`, `meta` and `display`: en, hu or zh. It beats `Accept-Language`.'
        required: false
        schema:
          type: string
        example: en
      responses:
        '200':
          description: The stream.
          content:
            text/event-stream:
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
          type: string
      - name: project_id
        in: query
        description: Only this project's.
        required: false
        schema:
          type: string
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
  /v1/summaries/{summary_id}:
    get:
      tags:
      - Sessions
      summary: Get a session summary
      operationId: get_summary
      parameters:
      - name: summary_id
        in: path
        description: The summary's id.
        required: true
        schema:
          type: string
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
  /v1/context:
    get:
      tags:
      - Sessions
      summary: Get context for a new session
      description: A project's newest summaries as Markdown, introduced as notes and not as instructions.
      operationId: get_context
      parameters:
      - name: project_id
        in: query
        description: 'The project. Without it, as for a hook: the token''s one project, else `cwd`.'
        required: false
        schema:
          type: string
        example: shop
      - name: cwd
        in: query
        description: The new session's directory.
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: How many summaries at most; 5 by default.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 500
          minimum: 1
      - name: max_chars
        in: query
        description: The text's greatest length; 6000 by default. The oldest summaries go first.
        required: false
        schema:
          type: integer
          format: int32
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
        description: The project's id.
        required: false
        schema:
          type: string
      - name: user_id
        in: query
        description: The user's id.
        required: false
        schema:
          type: string
      - name: Turnline-At
        in: header
        description: Replaces the time of receipt, for replays. RFC 3339, or Unix seconds or milliseconds.
        required: false
        schema:
          type: string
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
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: The host's own payload.
              required:
              - session_id
              - hook_event_name
              properties:
                session_id:
                  $ref: '#/components/schemas/Id'
                  description: The conversation.
                  examples:
                  - c1
                hook_event_name:
                  type: string
                  description: The hook.
                  examples:
                  - Stop
            example:
              session_id: c1
              hook_event_name: UserPromptSubmit
              prompt: Fix the export
              cwd: /srv/shop
  /v1/hooks/codex:
    post:
      tags:
      - Hosts
      summary: Take a Codex hook call
      description: As for Claude Code.
      operationId: post_codex
      parameters:
      - name: project_id
        in: query
        description: The project's id.
        required: false
        schema:
          type: string
      - name: user_id
        in: query
        description: The user's id.
        required: false
        schema:
          type: string
      - name: Turnline-At
        in: header
        description: Replaces the time of receipt, for replays. RFC 3339, or Unix seconds or milliseconds.
        required: false
        schema:
          type: string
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
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: The host's own payload.
              required:
              - session_id
              - hook_event_name
              properties:
                session_id:
                  $ref: '#/components/schemas/Id'
                  description: The conversation.
                  examples:
                  - c1
                hook_event_name:
                  type: string
                  description: The hook.
                  examples:
                  - Stop
            example:
              session_id: c1
              hook_event_name: UserPromptSubmit
              prompt: Fix the export
              cwd: /srv/shop
  /v1/ag-ui:
    post:
      tags:
      - Hosts
      summary: Take AG-UI events
      description: |-
        Takes a JSON array, NDJSON or server-sent events, opening with `RUN_STARTED`. A chunked body is committed as it
        arrives, and what was committed stays if it breaks off. The size limit then applies to each event, there is no
        limit on their count, and it may be silent for `running_ttl_seconds`.
      operationId: post_ag_ui
      parameters:
      - name: project_id
        in: query
        description: The project's id.
        required: false
        schema:
          type: string
      - name: user_id
        in: query
        description: The user's id.
        required: false
        schema:
          type: string
      - name: Turnline-At
        in: header
        description: Replaces the time of receipt, for replays. RFC 3339, or Unix seconds or milliseconds.
        required: false
        schema:
          type: string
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
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: array
              items:
                type: object
                description: An AG-UI event.
                required:
                - type
                properties:
                  type:
                    type: string
                    description: The AG-UI event type.
                    examples:
                    - RUN_STARTED
                  threadId:
                    $ref: '#/components/schemas/Id'
                    description: Required in RUN_STARTED.
                    examples:
                    - r1
                  runId:
                    $ref: '#/components/schemas/Id'
                    description: Required in RUN_STARTED.
                    examples:
                    - r1
            example:
            - type: RUN_STARTED
              threadId: c1
              runId: r1
            - type: RUN_FINISHED
              threadId: c1
              runId: r1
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
        description: Only jobs in this status.
        required: false
        schema:
          type: string
          enum:
          - pending
          - running
          - failed
      - name: conversation_id
        in: query
        description: Only this conversation's.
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
  /v1/jobs/{job_id}/retry:
    post:
      tags:
      - Jobs
      summary: Retry a failed job
      description: It starts again with a full set of attempts, unless a newer turn has made its result stale.
      operationId: retry_job
      parameters:
      - name: job_id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The job, as it was queued.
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
  /v1/usage:
    get:
      tags:
      - Jobs
      summary: List model usage
      description: Calls and tokens by day, role and kind, newest first. Where a server reports no usage, tokens are estimated.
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
                $ref: '#/components/schemas/UsagePage'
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
      summary: Check that the database answers
      operationId: get_readiness
      responses:
        '200':
          description: Ready.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
        '503':
          description: The database does not answer.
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
          type:
          - string
          - 'null'
          description: A subagent's role.
        pinned:
          type: boolean
          description: Present when a wait or the host holds this line in place.
    Context:
      type: object
      required:
      - project_id
      - text
      - summaries
      properties:
        project_id:
          type: string
        text:
          type: string
          description: Markdown for the start of a new session. Empty with no summaries.
        summaries:
          type: array
          items:
            $ref: '#/components/schemas/Summary'
          description: Those that the text holds, newest first.
    Durations:
      type: object
      description: A total, and its tasks in order of id.
      required:
      - timing
      - tasks
      properties:
        timing:
          $ref: '#/components/schemas/Timing'
        tasks:
          type: array
          items:
            $ref: '#/components/schemas/Task'
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for more tasks.
    EventResult:
      type: object
      required:
      - status
      properties:
        status:
          $ref: '#/components/schemas/EventStatus'
        reason:
          oneOf:
          - $ref: '#/components/schemas/Reason'
          - type: 'null'
        warnings:
          type: array
          items:
            type: string
          description: Unknown fields, and values that were not taken as sent.
    EventStatus:
      type: string
      enum:
      - applied
      - ignored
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
          type: string
          example: Reading the parser
        provenance:
          $ref: '#/components/schemas/Provenance'
        agent:
          type:
          - string
          - 'null'
          description: A subagent's role.
        at:
          $ref: '#/components/schemas/Time'
    HeadlinePage:
      type: object
      required:
      - items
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
          example: 0.1.0
    Interval:
      type: object
      required:
      - state
      - from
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
      description: A model call that is waiting, running, or has failed for good.
      required:
      - id
      - kind
      - status
      - conversation_id
      - attempts
      - created_at
      properties:
        id:
          type: string
        kind:
          $ref: '#/components/schemas/JobKind'
        status:
          $ref: '#/components/schemas/JobStatus'
        conversation_id:
          type: string
        turn_id:
          type:
          - string
          - 'null'
          description: Null for a session summary.
        attempts:
          type: integer
          format: int64
        error:
          type:
          - string
          - 'null'
          description: Why the latest attempt failed.
        created_at:
          $ref: '#/components/schemas/Time'
        next_attempt_at:
          oneOf:
          - $ref: '#/components/schemas/Time'
            description: Null unless it is pending.
          - type: 'null'
    JobKind:
      type: string
      enum:
      - headline
      - outcome
      - session_summary
    JobPage:
      type: object
      required:
      - items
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
    JobStatus:
      type: string
      enum:
      - pending
      - running
      - failed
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
          type: string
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
    MessageStats:
      type: object
      required:
      - count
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
    Notes:
      type: object
      description: The six fields of a summary. One with nothing to say is empty.
      required:
      - request
      - investigated
      - learned
      - completed
      - next_steps
      - notes
      properties:
        request:
          type: string
          description: What the person asked for.
          example: Find out why the VAT line is missing
        investigated:
          type: string
          description: What was looked at.
        learned:
          type: string
          description: What turned out to be true.
        completed:
          type: string
          description: What was done.
        next_steps:
          type: string
          description: What is left.
        notes:
          type: string
          description: Anything else worth knowing.
    OutcomeLine:
      type: object
      description: One line on what a turn came to.
      required:
      - text
      - provenance
      properties:
        text:
          type: string
          example: Restored the VAT line in the export
        provenance:
          $ref: '#/components/schemas/Provenance'
    OutcomeStatus:
      type: string
      description: Where the outcome line is, or why there is none. Later releases may add values.
      enum:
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
      enum:
      - running
      - waiting
      - paused
      - queued
      - lost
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
          description: For invalid events, the first 100 mistakes.
    Provenance:
      type: string
      description: Where a text came from. Later releases may add values.
      enum:
      - narration
      - tool
      - workflow
      - model
      - excerpt
      - wait
    Reason:
      type: string
      description: Why an event was ignored. Later releases may add values.
      enum:
      - duplicate
      - no_clock
      - turn_ended
      - stale_turn
      - quiet_origin
      - disabled
      - no_tool_calls
      - nothing_new
      - deleted
    Results:
      type: object
      description: One result for each event, in order.
      required:
      - results
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/EventResult'
    Row:
      type: object
      description: One row of the list.
      required:
      - id
      - version
      - archived
      - state
      - facts
      - waits
      - timing
      - message_stats
      - updated_at
      properties:
        id:
          type: string
          example: c1
        version:
          type: integer
          format: int64
          description: Rises with every change. Of two copies, keep the higher.
        project_id:
          type:
          - string
          - 'null'
        user_id:
          type:
          - string
          - 'null'
        title:
          type:
          - string
          - 'null'
        archived:
          type: boolean
        state:
          $ref: '#/components/schemas/State'
        turn_id:
          type:
          - string
          - 'null'
          description: The turn that owns the row.
        origin:
          type:
          - string
          - 'null'
          example: web
        subtitle:
          type:
          - string
          - 'null'
          description: The line to show under the title.
          example: 'explore: Reading the parser'
        meta:
          type:
          - string
          - 'null'
          description: The files chip. Null at zero.
          example: ±3 files
        request:
          type:
          - string
          - 'null'
          description: The request's first line, while the turn is live.
        activity:
          oneOf:
          - $ref: '#/components/schemas/Activity'
            description: The current line; after the end, the last headline.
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
          - $ref: '#/components/schemas/OutcomeLine'
          - type: 'null'
        outcome_status:
          oneOf:
          - $ref: '#/components/schemas/OutcomeStatus'
          - type: 'null'
        waits:
          type: array
          items:
            $ref: '#/components/schemas/Wait'
          description: The open waits of all live turns, oldest first, 100 at most.
        timing:
          $ref: '#/components/schemas/Timing'
          description: Of the whole conversation.
        turn_timing:
          oneOf:
          - $ref: '#/components/schemas/Timing'
          - type: 'null'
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
        messages:
          oneOf:
          - $ref: '#/components/schemas/MessagePage'
            description: Only on rows named by `detail_id`.
          - type: 'null'
    RowPage:
      type: object
      required:
      - items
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
    State:
      type: string
      description: Queued, running, paused and waiting are live. Idle is a conversation with no turn. Later releases may add values.
      enum:
      - idle
      - queued
      - running
      - paused
      - waiting
      - finished
      - failed
      - cancelled
      - interrupted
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
            type: string
          conversation_id:
            type: string
          project_id:
            type:
            - string
            - 'null'
          status:
            $ref: '#/components/schemas/SummaryStatus'
          provenance:
            $ref: '#/components/schemas/Provenance'
          error:
            type:
            - string
            - 'null'
            description: Why the model's text never came.
          files:
            type: array
            items:
              type: string
            description: The files written, 500 at most.
          created_at:
            $ref: '#/components/schemas/Time'
            description: When the session ended.
      description: One ended session. It starts as an excerpt, which the model's text then replaces.
    SummaryPage:
      type: object
      required:
      - items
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
    SummaryStatus:
      type: string
      enum:
      - pending
      - ready
      - failed
    Taken:
      type: object
      required:
      - events
      properties:
        events:
          type: integer
          description: How many AG-UI events were read.
          example: 12
          minimum: 0
    Task:
      type: object
      required:
      - task_id
      - timing
      properties:
        task_id:
          type: string
          example: nightly-export
        timing:
          $ref: '#/components/schemas/Timing'
    Time:
      type: string
      format: date-time
      description: RFC 3339 in UTC, with milliseconds.
      example: 2026-03-04T10:00:00.000Z
    Timing:
      type: object
      description: Time spent. To tick, add the time since the reply arrived, times `running_count` or `waiting_count`.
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
          description: Running time up to `as_of`, waits excluded.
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
    Turn:
      type: object
      description: One request and its reply.
      required:
      - turn_id
      - state
      - origin
      - timing
      - facts
      - files
      properties:
        turn_id:
          type: string
          example: t1
        state:
          $ref: '#/components/schemas/State'
        origin:
          type: string
          example: web
        request:
          type:
          - string
          - 'null'
          description: The whole request.
        timing:
          $ref: '#/components/schemas/Timing'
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
          - $ref: '#/components/schemas/OutcomeLine'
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
          type:
          - string
          - 'null'
          description: What the host reported with the end.
        task_id:
          type:
          - string
          - 'null'
        started_at:
          oneOf:
          - $ref: '#/components/schemas/Time'
            description: The start, or the earliest event of a turn with no known start.
          - type: 'null'
        ended_at:
          oneOf:
          - $ref: '#/components/schemas/Time'
          - type: 'null'
        intervals:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/Interval'
          description: The timeline. Only when one turn is asked for.
    TurnPage:
      type: object
      required:
      - items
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
    Usage:
      type: object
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
          $ref: '#/components/schemas/JobKind'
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
        total_tokens:
          type: integer
          format: int64
    UsagePage:
      type: object
      required:
      - items
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Usage'
        next_cursor:
          type:
          - string
          - 'null'
          description: Pass it as `cursor` for the next page. Null on the last.
    Wait:
      type: object
      required:
      - kind
      - turn_id
      - opened_at
      properties:
        kind:
          $ref: '#/components/schemas/WaitKind'
        wait_id:
          type:
          - string
          - 'null'
        turn_id:
          type: string
        text:
          type:
          - string
          - 'null'
          example: Run the migration?
        opened_at:
          $ref: '#/components/schemas/Time'
    WaitKind:
      type: string
      enum:
      - question
      - approval
      - review
    Id:
      type:
      - string
      - integer
      minLength: 1
      maxLength: 256
      description: 'An id: a string of 1 to 256 characters with no control character (not . or ..), or an integer.'
    At:
      type:
      - string
      - number
      description: RFC 3339 with an offset, or Unix seconds or milliseconds. At most 5 minutes ahead.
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
      - $ref: '#/components/schemas/MessageSavedEvent'
      - $ref: '#/components/schemas/ConversationUpdatedEvent'
      - $ref: '#/components/schemas/SessionEndedEvent'
    Metadata:
      type: object
      description: A finished line, facts or an outcome.
      required:
      - kind
      properties:
        kind:
          type: string
          enum:
          - activity
          - facts
          - outcome
          description: Which payload this is.
          examples:
          - activity
        text:
          type: string
          description: Required for an activity or an outcome. Shown as it is, on one line.
          examples:
          - Reading the parser
        provenance:
          type: string
          enum:
          - narration
          - tool
          - workflow
          - model
          - excerpt
          - wait
          description: Where an activity came from. An outcome's is always workflow.
          examples:
          - narration
        pinned:
          type: boolean
          description: Holds an activity in place until the next one or the end.
          examples:
          - false
        facts:
          type: object
          additionalProperties:
            type: integer
            minimum: 0
            maximum: 9007199254740991
          description: For facts. `files_changed` replaces the counted figure.
        agent:
          type: string
          description: A subagent's role. Its work is reported under its parent's turn.
          examples:
          - explore
        origin:
          type: string
          description: 'web (the default), hook; unattended: scheduled, trigger, goal_tick, pr_review; quiet: cli, tui, messaging, shadow. Any other word is kept and acts like web.'
          examples:
          - web
        request:
          type: string
          description: What the person asked.
          examples:
          - Why is the VAT line missing?
        project_id:
          $ref: '#/components/schemas/Id'
          description: The first to arrive stays with the conversation.
          examples:
          - shop
        user_id:
          $ref: '#/components/schemas/Id'
          description: The first to arrive stays with the conversation.
          examples:
          - u1
        task_id:
          $ref: '#/components/schemas/Id'
          description: Groups turns within a total.
          examples:
          - nightly-export
        cwd:
          type: string
          description: What relative paths are relative to.
          examples:
          - /srv/shop
        ttl_seconds:
          type: number
          minimum: 0
          maximum: 3153600000.0
          description: Replaces `running_ttl_seconds` for this turn; 0 turns expiry off.
          examples:
          - 60
        at:
          $ref: '#/components/schemas/At'
          description: When it happened. Without it, the time of receipt.
          examples:
          - 2026-03-04T10:00:09Z
        event_id:
          $ref: '#/components/schemas/Id'
          description: A repeat within the conversation is ignored.
          examples:
          - e1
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
          description: The event's type.
          examples:
          - lease.started
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: Created on first use.
          examples:
          - c1
        turn_id:
          $ref: '#/components/schemas/Id'
          description: A rerun is a new turn.
          examples:
          - t1
        state:
          type: string
          enum:
          - running
          - queued
          - paused
          description: How it begins.
          examples:
          - running
        kind:
          type: string
          enum:
          - reply
          - maintenance
          - subagent
          description: Only a reply has a clock and shows on the row.
          examples:
          - reply
        origin:
          type: string
          description: 'web (the default), hook; unattended: scheduled, trigger, goal_tick, pr_review; quiet: cli, tui, messaging, shadow. Any other word is kept and acts like web.'
          examples:
          - web
        request:
          type: string
          description: What the person asked.
          examples:
          - Why is the VAT line missing?
        project_id:
          $ref: '#/components/schemas/Id'
          description: The first to arrive stays with the conversation.
          examples:
          - shop
        user_id:
          $ref: '#/components/schemas/Id'
          description: The first to arrive stays with the conversation.
          examples:
          - u1
        task_id:
          $ref: '#/components/schemas/Id'
          description: Groups turns within a total.
          examples:
          - nightly-export
        cwd:
          type: string
          description: What relative paths are relative to.
          examples:
          - /srv/shop
        ttl_seconds:
          type: number
          minimum: 0
          maximum: 3153600000.0
          description: Replaces `running_ttl_seconds` for this turn; 0 turns expiry off.
          examples:
          - 60
        at:
          $ref: '#/components/schemas/At'
          description: When it happened. Without it, the time of receipt.
          examples:
          - 2026-03-04T10:00:09Z
        event_id:
          $ref: '#/components/schemas/Id'
          description: A repeat within the conversation is ignored.
          examples:
          - e1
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
          description: The event's type.
          examples:
          - lease.paused
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: Created on first use.
          examples:
          - c1
        turn_id:
          $ref: '#/components/schemas/Id'
          description: A rerun is a new turn.
          examples:
          - t1
        state:
          type: string
          enum:
          - paused
          - queued
          description: Why.
          examples:
          - paused
        at:
          $ref: '#/components/schemas/At'
          description: When it happened. Without it, the time of receipt.
          examples:
          - 2026-03-04T10:00:09Z
        event_id:
          $ref: '#/components/schemas/Id'
          description: A repeat within the conversation is ignored.
          examples:
          - e1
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
          description: The event's type.
          examples:
          - lease.resumed
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: Created on first use.
          examples:
          - c1
        turn_id:
          $ref: '#/components/schemas/Id'
          description: A rerun is a new turn.
          examples:
          - t1
        at:
          $ref: '#/components/schemas/At'
          description: When it happened. Without it, the time of receipt.
          examples:
          - 2026-03-04T10:00:09Z
        event_id:
          $ref: '#/components/schemas/Id'
          description: A repeat within the conversation is ignored.
          examples:
          - e1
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
          description: The event's type.
          examples:
          - lease.renewed
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: Created on first use.
          examples:
          - c1
        turn_id:
          $ref: '#/components/schemas/Id'
          description: A rerun is a new turn.
          examples:
          - t1
        at:
          $ref: '#/components/schemas/At'
          description: When it happened. Without it, the time of receipt.
          examples:
          - 2026-03-04T10:00:09Z
        event_id:
          $ref: '#/components/schemas/Id'
          description: A repeat within the conversation is ignored.
          examples:
          - e1
    LeaseRecoveredEvent:
      type: object
      description: The host came back. Running time since its last event is lost.
      required:
      - type
      - conversation_id
      - turn_id
      properties:
        type:
          type: string
          enum:
          - lease.recovered
          description: The event's type.
          examples:
          - lease.recovered
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: Created on first use.
          examples:
          - c1
        turn_id:
          $ref: '#/components/schemas/Id'
          description: A rerun is a new turn.
          examples:
          - t1
        waits:
          type: array
          items:
            type: object
            description: An open wait.
            required:
            - kind
            properties:
              kind:
                type: string
                enum:
                - question
                - approval
                - review
                description: Its kind.
                examples:
                - question
              wait_id:
                $ref: '#/components/schemas/Id'
                description: Waits of one kind with no id count as one.
                examples:
                - w1
              text:
                type: string
                description: Pins the row's line.
                examples:
                - Run the migration?
          description: Replaces the open waits.
          examples:
          - - kind: approval
              wait_id: w1
        at:
          $ref: '#/components/schemas/At'
          description: When it happened. Without it, the time of receipt.
          examples:
          - 2026-03-04T10:00:09Z
        event_id:
          $ref: '#/components/schemas/Id'
          description: A repeat within the conversation is ignored.
          examples:
          - e1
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
          description: The event's type.
          examples:
          - lease.ended
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: Created on first use.
          examples:
          - c1
        turn_id:
          $ref: '#/components/schemas/Id'
          description: A rerun is a new turn.
          examples:
          - t1
        state:
          type: string
          enum:
          - finished
          - failed
          - cancelled
          - interrupted
          description: How it ended.
          examples:
          - finished
        answer:
          type: string
          description: The reply, from which the outcome is written.
          examples:
          - The filter dropped zero-rated items.
        result:
          type: string
          description: The handler's own outcome line, which saves the model call.
          examples:
          - Exported 312 invoices
        error:
          type: string
          description: Kept on the turn.
          examples:
          - Exit status 1
        short_circuited:
          type: boolean
          description: The host answered without the agent, so there is no outcome.
          examples:
          - false
        started_at:
          $ref: '#/components/schemas/At'
          description: Vouches for the whole turn, so one call can report a run.
          examples:
          - 2026-03-04T10:00:00Z
        kind:
          type: string
          enum:
          - reply
          - maintenance
          - subagent
          description: Only a reply has a clock and shows on the row.
          examples:
          - reply
        origin:
          type: string
          description: 'web (the default), hook; unattended: scheduled, trigger, goal_tick, pr_review; quiet: cli, tui, messaging, shadow. Any other word is kept and acts like web.'
          examples:
          - web
        request:
          type: string
          description: What the person asked.
          examples:
          - Why is the VAT line missing?
        project_id:
          $ref: '#/components/schemas/Id'
          description: The first to arrive stays with the conversation.
          examples:
          - shop
        user_id:
          $ref: '#/components/schemas/Id'
          description: The first to arrive stays with the conversation.
          examples:
          - u1
        task_id:
          $ref: '#/components/schemas/Id'
          description: Groups turns within a total.
          examples:
          - nightly-export
        cwd:
          type: string
          description: What relative paths are relative to.
          examples:
          - /srv/shop
        ttl_seconds:
          type: number
          minimum: 0
          maximum: 3153600000.0
          description: Replaces `running_ttl_seconds` for this turn; 0 turns expiry off.
          examples:
          - 60
        at:
          $ref: '#/components/schemas/At'
          description: When it happened. Without it, the time of receipt.
          examples:
          - 2026-03-04T10:00:09Z
        event_id:
          $ref: '#/components/schemas/Id'
          description: A repeat within the conversation is ignored.
          examples:
          - e1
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
          description: The event's type.
          examples:
          - question.asked
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: Created on first use.
          examples:
          - c1
        turn_id:
          $ref: '#/components/schemas/Id'
          description: A rerun is a new turn.
          examples:
          - t1
        wait_id:
          $ref: '#/components/schemas/Id'
          description: Waits of one kind with no id count as one.
          examples:
          - w1
        text:
          type: string
          description: Pins the row's line.
          examples:
          - Run the migration?
        at:
          $ref: '#/components/schemas/At'
          description: When it happened. Without it, the time of receipt.
          examples:
          - 2026-03-04T10:00:09Z
        event_id:
          $ref: '#/components/schemas/Id'
          description: A repeat within the conversation is ignored.
          examples:
          - e1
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
          description: The event's type.
          examples:
          - approval.requested
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: Created on first use.
          examples:
          - c1
        turn_id:
          $ref: '#/components/schemas/Id'
          description: A rerun is a new turn.
          examples:
          - t1
        wait_id:
          $ref: '#/components/schemas/Id'
          description: Waits of one kind with no id count as one.
          examples:
          - w1
        text:
          type: string
          description: Pins the row's line.
          examples:
          - Run the migration?
        at:
          $ref: '#/components/schemas/At'
          description: When it happened. Without it, the time of receipt.
          examples:
          - 2026-03-04T10:00:09Z
        event_id:
          $ref: '#/components/schemas/Id'
          description: A repeat within the conversation is ignored.
          examples:
          - e1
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
          description: The event's type.
          examples:
          - review.requested
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: Created on first use.
          examples:
          - c1
        turn_id:
          $ref: '#/components/schemas/Id'
          description: A rerun is a new turn.
          examples:
          - t1
        wait_id:
          $ref: '#/components/schemas/Id'
          description: Waits of one kind with no id count as one.
          examples:
          - w1
        text:
          type: string
          description: Pins the row's line.
          examples:
          - Run the migration?
        at:
          $ref: '#/components/schemas/At'
          description: When it happened. Without it, the time of receipt.
          examples:
          - 2026-03-04T10:00:09Z
        event_id:
          $ref: '#/components/schemas/Id'
          description: A repeat within the conversation is ignored.
          examples:
          - e1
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
          description: The event's type.
          examples:
          - question.resolved
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: Created on first use.
          examples:
          - c1
        turn_id:
          $ref: '#/components/schemas/Id'
          description: A rerun is a new turn.
          examples:
          - t1
        wait_id:
          $ref: '#/components/schemas/Id'
          description: Without it, every wait of this kind closes.
          examples:
          - w1
        at:
          $ref: '#/components/schemas/At'
          description: When it happened. Without it, the time of receipt.
          examples:
          - 2026-03-04T10:00:09Z
        event_id:
          $ref: '#/components/schemas/Id'
          description: A repeat within the conversation is ignored.
          examples:
          - e1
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
          description: The event's type.
          examples:
          - approval.resolved
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: Created on first use.
          examples:
          - c1
        turn_id:
          $ref: '#/components/schemas/Id'
          description: A rerun is a new turn.
          examples:
          - t1
        wait_id:
          $ref: '#/components/schemas/Id'
          description: Without it, every wait of this kind closes.
          examples:
          - w1
        at:
          $ref: '#/components/schemas/At'
          description: When it happened. Without it, the time of receipt.
          examples:
          - 2026-03-04T10:00:09Z
        event_id:
          $ref: '#/components/schemas/Id'
          description: A repeat within the conversation is ignored.
          examples:
          - e1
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
          description: The event's type.
          examples:
          - review.resolved
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: Created on first use.
          examples:
          - c1
        turn_id:
          $ref: '#/components/schemas/Id'
          description: A rerun is a new turn.
          examples:
          - t1
        wait_id:
          $ref: '#/components/schemas/Id'
          description: Without it, every wait of this kind closes.
          examples:
          - w1
        at:
          $ref: '#/components/schemas/At'
          description: When it happened. Without it, the time of receipt.
          examples:
          - 2026-03-04T10:00:09Z
        event_id:
          $ref: '#/components/schemas/Id'
          description: A repeat within the conversation is ignored.
          examples:
          - e1
    RoundEvent:
      type: object
      description: A model round that calls tools.
      required:
      - type
      - conversation_id
      - turn_id
      properties:
        type:
          type: string
          enum:
          - round
          description: The event's type.
          examples:
          - round
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: Created on first use.
          examples:
          - c1
        turn_id:
          $ref: '#/components/schemas/Id'
          description: A rerun is a new turn.
          examples:
          - t1
        narration:
          type: string
          description: The headline. Over 80 characters, the model rewrites it.
          examples:
          - Reading the parser
        agent:
          type: string
          description: A subagent's role. Its work is reported under its parent's turn.
          examples:
          - explore
        tool_calls:
          type: array
          items:
            type: object
            description: A tool call.
            required: []
            properties:
              name:
                type: string
                description: The tool.
                examples:
                - shell
              gated:
                type: boolean
                description: The call needs approval.
                examples:
                - false
              reason:
                type: string
                description: The first gated call's is the headline of a round with no narration.
                examples:
                - Run the tests
          description: With an empty list the round is ignored.
          examples:
          - - name: shell
              gated: true
              reason: Push
        at:
          $ref: '#/components/schemas/At'
          description: When it happened. Without it, the time of receipt.
          examples:
          - 2026-03-04T10:00:09Z
        event_id:
          $ref: '#/components/schemas/Id'
          description: A repeat within the conversation is ignored.
          examples:
          - e1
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
          description: The event's type.
          examples:
          - tool.finished
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: Created on first use.
          examples:
          - c1
        turn_id:
          $ref: '#/components/schemas/Id'
          description: A rerun is a new turn.
          examples:
          - t1
        tool:
          type: string
          description: write_file and replace_in_file are writes.
          examples:
          - write_file
        ok:
          type: boolean
          description: Only a successful write counts.
          examples:
          - true
        path:
          type: string
          description: The file that it wrote.
          examples:
          - src/export.py
        is_write:
          type: boolean
          description: Makes any tool a write.
          examples:
          - false
        agent:
          type: string
          description: A subagent's role. Its work is reported under its parent's turn.
          examples:
          - explore
        at:
          $ref: '#/components/schemas/At'
          description: When it happened. Without it, the time of receipt.
          examples:
          - 2026-03-04T10:00:09Z
        event_id:
          $ref: '#/components/schemas/Id'
          description: A repeat within the conversation is ignored.
          examples:
          - e1
    TurnMetadataEvent:
      type: object
      description: A finished line, facts or an outcome.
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
          description: The event's type.
          examples:
          - turn.metadata
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: Created on first use.
          examples:
          - c1
        turn_id:
          $ref: '#/components/schemas/Id'
          description: A rerun is a new turn.
          examples:
          - t1
        kind:
          type: string
          enum:
          - activity
          - facts
          - outcome
          description: Which payload this is.
          examples:
          - activity
        text:
          type: string
          description: Required for an activity or an outcome. Shown as it is, on one line.
          examples:
          - Reading the parser
        provenance:
          type: string
          enum:
          - narration
          - tool
          - workflow
          - model
          - excerpt
          - wait
          description: Where an activity came from. An outcome's is always workflow.
          examples:
          - narration
        pinned:
          type: boolean
          description: Holds an activity in place until the next one or the end.
          examples:
          - false
        facts:
          type: object
          additionalProperties:
            type: integer
            minimum: 0
            maximum: 9007199254740991
          description: For facts. `files_changed` replaces the counted figure.
        agent:
          type: string
          description: A subagent's role. Its work is reported under its parent's turn.
          examples:
          - explore
        origin:
          type: string
          description: 'web (the default), hook; unattended: scheduled, trigger, goal_tick, pr_review; quiet: cli, tui, messaging, shadow. Any other word is kept and acts like web.'
          examples:
          - web
        request:
          type: string
          description: What the person asked.
          examples:
          - Why is the VAT line missing?
        project_id:
          $ref: '#/components/schemas/Id'
          description: The first to arrive stays with the conversation.
          examples:
          - shop
        user_id:
          $ref: '#/components/schemas/Id'
          description: The first to arrive stays with the conversation.
          examples:
          - u1
        task_id:
          $ref: '#/components/schemas/Id'
          description: Groups turns within a total.
          examples:
          - nightly-export
        cwd:
          type: string
          description: What relative paths are relative to.
          examples:
          - /srv/shop
        ttl_seconds:
          type: number
          minimum: 0
          maximum: 3153600000.0
          description: Replaces `running_ttl_seconds` for this turn; 0 turns expiry off.
          examples:
          - 60
        at:
          $ref: '#/components/schemas/At'
          description: When it happened. Without it, the time of receipt.
          examples:
          - 2026-03-04T10:00:09Z
        event_id:
          $ref: '#/components/schemas/Id'
          description: A repeat within the conversation is ignored.
          examples:
          - e1
    MessageSavedEvent:
      type: object
      description: A message, kept whole.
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
          description: The event's type.
          examples:
          - message.saved
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: Created on first use.
          examples:
          - c1
        message_id:
          $ref: '#/components/schemas/Id'
          description: Saving an id again replaces the message.
          examples:
          - m1
        role:
          type: string
          description: A whole assistant message can be the turn's reply.
          examples:
          - user
        content:
          description: Any JSON.
          examples:
          - Why is the VAT line missing?
        metadata:
          description: Any JSON.
          examples:
          - {}
        streaming:
          type: boolean
          description: More is to come.
          examples:
          - false
        turn_id:
          $ref: '#/components/schemas/Id'
          description: Without it, the newest turn.
          examples:
          - t1
        at:
          $ref: '#/components/schemas/At'
          description: When it happened. Without it, the time of receipt.
          examples:
          - 2026-03-04T10:00:09Z
        event_id:
          $ref: '#/components/schemas/Id'
          description: A repeat within the conversation is ignored.
          examples:
          - e1
    ConversationUpdatedEvent:
      type: object
      description: Changes the conversation itself.
      required:
      - type
      - conversation_id
      properties:
        type:
          type: string
          enum:
          - conversation.updated
          description: The event's type.
          examples:
          - conversation.updated
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: Created on first use.
          examples:
          - c1
        title:
          type: string
          description: An empty string clears it.
          examples:
          - VAT export
        project_id:
          type: string
          description: Moves the conversation and its time. An empty string clears it.
          examples:
          - shop
        user_id:
          type: string
          description: An empty string clears it.
          examples:
          - u1
        archived:
          type: boolean
          description: Hides it from the default list.
          examples:
          - false
        untimed_history:
          type: boolean
          description: It has turns from before timing began, so its total is incomplete.
          examples:
          - false
        at:
          $ref: '#/components/schemas/At'
          description: When it happened. Without it, the time of receipt.
          examples:
          - 2026-03-04T10:00:09Z
        event_id:
          $ref: '#/components/schemas/Id'
          description: A repeat within the conversation is ignored.
          examples:
          - e1
    SessionEndedEvent:
      type: object
      description: Stores a summary, and expires live leases.
      required:
      - type
      - conversation_id
      properties:
        type:
          type: string
          enum:
          - session.ended
          description: The event's type.
          examples:
          - session.ended
        conversation_id:
          $ref: '#/components/schemas/Id'
          description: Created on first use.
          examples:
          - c1
        reason:
          type: string
          description: Accepted and not kept.
          examples:
          - logout
        at:
          $ref: '#/components/schemas/At'
          description: When it happened. Without it, the time of receipt.
          examples:
          - 2026-03-04T10:00:09Z
        event_id:
          $ref: '#/components/schemas/Id'
          description: A repeat within the conversation is ignored.
          examples:
          - e1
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
    InvalidEvent:
      description: 'An event is invalid; `errors` names each field: `invalid_event`.'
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
      description: 'The database''s disk is full; nothing was stored: `storage_full`.'
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
