openapi: 3.1.0
info:
  title: Spoor gateway
  version: "1"
  description: >-
    Turns, the record and tools. A body is at most 8 MiB of UTF-8 JSON, nested at most 64 deep.
    A foreign Host or Origin gets 403. Later versions may add fields to answers.
security: [{bearer: []}]
paths:
  /healthz:
    get:
      operationId: getHealth
      summary: The process is alive.
      security: []
      responses:
        "200":
          description: It is.
          content:
            application/json:
              schema: {type: object, required: [ok, status], properties: {ok: {const: true}, status: {const: live}}}
        default: &error {$ref: "#/components/responses/Error"}
  /readyz:
    get:
      operationId: getReadiness
      summary: The gateway takes turns. It says nothing about models or MCP servers.
      security: []
      responses:
        "200": &readiness
          description: Whether it is ready, and what fails if not.
          content:
            application/json:
              schema:
                type: object
                required: [ready, failing, uptimeMs]
                properties:
                  ready: &boolean {type: boolean}
                  failing: {type: array, items: {enum: [stopping, store]}}
                  reasons: {type: array, items: {type: string}, description: "Why each of those fails, in words."}
                  uptimeMs: &integer {type: integer}
        "503": *readiness
        default: *error
  /v1/turns:
    post:
      operationId: runTurn
      summary: Run one turn.
      description: >-
        A turn that was recorded is 200, whatever its verdict or error. If the client goes away, a JSON turn is cancelled
        and a streamed one goes on. A full queue is 429 with Retry-After.
      parameters:
        - {name: X-Request-Id, in: header, schema: &string {type: string}, description: A name by which this turn alone can be cancelled.}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/TurnRequest"}}}
      responses:
        "200":
          description: >-
            The turn. With Accept text/event-stream, each Event under its type with its seq as the id, and then the event
            turn, or error. The event waiting says that another turn holds the session.
          content:
            application/json: {schema: &turn {$ref: "#/components/schemas/Turn"}}
            text/event-stream: &text {schema: *string}
        default: *error
  /v1/sessions:
    get:
      operationId: listSessions
      summary: List sessions, the latest first. A sender sees only their own.
      parameters:
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
        - {name: offset, in: query, schema: &count {type: integer, minimum: 0}}
        - {name: verdict, in: query, schema: &verdict {$ref: "#/components/schemas/Verdict"}, description: That of the latest turn.}
        - {name: stop, in: query, schema: *string, description: "How the latest turn ended, such as error or cancelled,timeout."}
        - &agent {name: agent, in: query, schema: *string, description: An agent's id.}
        - {name: q, in: query, schema: *string, description: "Words of the key, the questions and the answers, or a session's id."}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [sessions, count, hasMore]
                properties: {sessions: {type: array, items: {$ref: "#/components/schemas/Session"}}, count: *integer, hasMore: *boolean}
        default: *error
  /v1/sessions/{key}:
    get:
      operationId: getSession
      summary: Every turn of a session.
      parameters: [&key {name: key, in: path, required: true, schema: *string}]
      responses:
        "200":
          description: The turns, oldest first. One that is running, or was killed, has the stop cancelled and a warning.
          content:
            application/json:
              schema:
                type: object
                required: [session, running, turns]
                properties: {session: *string, running: *boolean, turns: {type: array, items: *turn}}
        default: *error
  /v1/sessions/{key}/calls:
    get:
      operationId: getCalls
      summary: Every call that a session attempted.
      parameters: [*key]
      responses:
        "200":
          description: The calls, oldest first.
          content: {application/json: {schema: &calls {type: array, items: {$ref: "#/components/schemas/Call"}}}}
        default: *error
  /v1/sessions/{key}/events:
    get:
      operationId: getEvents
      summary: A session's events after a number.
      parameters:
        - *key
        - {name: after, in: query, schema: *count}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 1000}, description: For JSON only.}
        - {name: Last-Event-ID, in: header, schema: *count, description: Takes the place of after.}
      responses:
        "200":
          description: One page. With Accept text/event-stream, each Event for as long as a turn runs, and then the event idle.
          content:
            application/json:
              schema:
                type: object
                required: [session, events, hasMore]
                properties: {session: *string, events: {type: array, items: {$ref: "#/components/schemas/Event"}}, hasMore: *boolean}
            text/event-stream: *text
        default: *error
  /v1/sessions/{key}/cancel:
    post:
      operationId: cancelSession
      summary: Cancel a session's running and waiting turns, and their children.
      parameters:
        - *key
        - {name: request, in: query, schema: *string, description: Cancel only the turn that was sent with this X-Request-Id.}
      responses:
        "200":
          description: How many requests were told to stop.
          content: {application/json: {schema: {type: object, required: [ok, cancelled], properties: {ok: {const: true}, cancelled: *integer}}}}
        default: *error
  /v1/approvals:
    get:
      operationId: listApprovals
      summary: The calls that wait for a decision. A sender sees only their own.
      responses:
        "200":
          description: The calls, oldest first, with their arguments as recorded. mayApprove says whether the caller may say yes.
          content:
            application/json:
              schema:
                type: object
                required: [approvals]
                properties:
                  approvals:
                    type: array
                    items:
                      type: object
                      required: [id, session, toolCallId, name, args, expires, mayApprove]
                      properties: {id: *string, session: *string, toolCallId: *string, name: *string, args: {}, expires: *string, mayApprove: *boolean}
        default: *error
  /v1/approvals/{id}:
    post:
      operationId: decideApproval
      summary: Approve or refuse a call that waits. The first decision holds, and a later one is 404.
      parameters:
        - {name: id, in: path, required: true, schema: *string}
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, additionalProperties: false, required: [approved], properties: {approved: *boolean}}}}
      responses:
        "200":
          description: The decision was taken.
          content: {application/json: {schema: {type: object, required: [ok], properties: {ok: {const: true}}}}}
        default: *error
  /v1/agents:
    get:
      operationId: listAgents
      summary: The agents that the caller may use.
      responses:
        "200":
          description: The agents. One has no model when Spoor is to choose it.
          content:
            application/json:
              schema:
                type: object
                required: [agents]
                properties:
                  agents:
                    type: array
                    items: {type: object, required: [id, default], properties: {id: *string, name: *string, model: *string, default: *boolean}}
        default: *error
  /v1/nodes:
    get:
      operationId: listNodes
      summary: The nodes in the config, and whether each is connected to any gateway. Only for the owner.
      responses:
        "200":
          description: The nodes.
          content:
            application/json:
              schema:
                type: object
                required: [nodes]
                properties:
                  nodes: {type: array, items: {type: object, required: [name, connected], properties: {name: {type: string}, connected: {type: boolean}}}}
        default: *error
  /v1/tools:
    get:
      operationId: listTools
      summary: An agent's MCP servers and tools, which it starts if need be. A sender sees only what they are offered.
      parameters: [*agent]
      responses:
        "200":
          description: The catalog. An objection says why a tool is not offered.
          content:
            application/json:
              schema:
                type: object
                required: [agent, servers, tools]
                properties:
                  agent: *string
                  servers:
                    type: array
                    items: {type: object, required: [name, state], properties: {name: *string, state: {enum: [ready, skipped, failed]}, reason: *string}}
                  tools:
                    type: array
                    items:
                      type: object
                      required: [name, server, description, offered, needsApproval]
                      properties:
                        {name: *string, server: *string, description: *string, offered: *boolean, objection: *string,
                         needsApproval: *boolean, parameters: &object {type: object}}
        default: *error
  /v1/chat/completions:
    post:
      operationId: createChatCompletion
      summary: Run one turn in OpenAI's protocol. Fields that are not listed are ignored.
      parameters:
        - {name: X-Spoor-Session, in: header, schema: *string, description: "Go on with this session. Without it, each request starts one."}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [messages]
              properties:
                model: {type: string, description: spoor/AGENT}
                messages: {type: array, minItems: 1, items: *object}
                n: {const: 1}
                stream: *boolean
                stream_options: {type: object, properties: {include_usage: *boolean}}
                tool_choice: {enum: [auto, none]}
                response_format: &format {type: object, properties: {type: {enum: [text, json_object]}}}
      responses:
        "200":
          description: A completion, or with stream its chunks. Text that is not verified ends with a notice that names its verdict.
          content:
            application/json:
              schema:
                type: object
                required: [id, object, created, model, choices, usage, spoor]
                properties:
                  {id: *string, object: {const: chat.completion}, created: *integer, model: *string,
                   choices: {type: array, items: *object}, usage: *object, spoor: *turn}
            text/event-stream: *text
        default: *error
  /v1/responses:
    post:
      operationId: createResponse
      summary: Run one turn in OpenAI's Responses protocol. Fields that are not listed are ignored.
      parameters:
        - {name: X-Spoor-Session, in: header, schema: *string, description: "Go on with this session."}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [input]
              properties:
                model: {type: string, description: spoor/AGENT}
                input: {type: [string, array]}
                instructions: *string
                previous_response_id: {type: string, description: Go on with that response's session.}
                stream: *boolean
                tool_choice: {enum: [auto, none]}
                text: {type: object, properties: {format: *format}}
      responses:
        "200":
          description: A response, or with stream its events. Text that is not verified ends with a notice that names its verdict.
          content:
            application/json:
              schema:
                type: object
                required: [id, object, created_at, model, status, output, usage, spoor]
                properties:
                  {id: *string, object: {const: response}, created_at: *integer, model: *string, status: {const: completed},
                   output: {type: array, items: *object}, usage: *object, spoor: *turn, error: {type: "null"},
                   incomplete_details: {type: "null"}, tools: {type: array}, tool_choice: *string, parallel_tool_calls: *boolean}
            text/event-stream: *text
        default: *error
  /v1/models:
    get:
      operationId: listModels
      summary: The caller's agents, as OpenAI's models.
      responses:
        "200":
          description: The models.
          content:
            application/json:
              schema: {type: object, required: [object, data], properties: {object: {const: list}, data: {type: array, items: &model {$ref: "#/components/schemas/Model"}}}}
        default: *error
  /v1/models/{model}:
    get:
      operationId: getModel
      summary: One agent, as OpenAI's model.
      parameters: [{name: model, in: path, required: true, schema: *string}]
      responses:
        "200": {description: The model., content: {application/json: {schema: *model}}}
        default: *error
  /tools/invoke:
    post:
      operationId: invokeTool
      summary: Call one tool, under an agent's policy and on the record.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties: {tool: *string, name: {type: string, description: Another word for tool.}, args: *object, agentId: *string}
      responses:
        "200": {description: The tool answered. ok is false if that was with an error., content: &invoked {application/json: {schema: {$ref: "#/components/schemas/Invocation"}}}}
        default: {description: "400 for bad arguments, 403 when denied, 404 for an unknown tool, 502 or 504 when its server fails.", content: *invoked}
  /mcp:
    post:
      operationId: mcp
      summary: An agent's tools over MCP's streamable HTTP, without MCP sessions.
      parameters: [*agent]
      requestBody: {required: true, content: {application/json: {schema: *object}}}
      responses:
        "200": {description: The JSON-RPC answer., content: {text/event-stream: *text}}
        "202": {description: A notification was taken.}
        default: {description: A refusal by the gateway or by the protocol., content: {application/json: {schema: *object}, text/plain: *text}}
    get:
      operationId: mcpNotices
      summary: A stream that says when the agent's tools change. It needs Accept text/event-stream.
      parameters: [*agent]
      responses:
        "200": {description: JSON-RPC notifications., content: {text/event-stream: *text}}
        default: *error
  /metrics:
    get:
      operationId: getMetrics
      summary: Prometheus metrics, for the owner alone.
      responses:
        "200": {description: The metrics., content: {text/plain: *text}}
        default: *error
  /openapi.json:
    get:
      operationId: getDescription
      summary: This description.
      responses:
        "200": {description: The description., content: {application/json: {schema: *object}}}
        default: *error
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
  responses:
    Error:
      description: The request was refused, or failed before a turn was recorded.
      content:
        application/json:
          schema: {type: object, required: [ok, error], properties: {ok: {const: false}, error: &failure {$ref: "#/components/schemas/Failure"}}}
  schemas:
    Failure: {type: object, required: [type, message], properties: {type: *string, message: *string}}
    Verdict: {enum: [verified, observed, not_found, unverified]}
    Stop: {enum: [answered, step, step_limit, loop, timeout, cancelled, error]}
    TurnRequest:
      type: object
      additionalProperties: false
      required: [message]
      properties:
        message: {type: string, minLength: 1, description: "The question, of at most 1 MiB."}
        attachments:
          type: array
          maxItems: 32
          description: Text that goes with the question, and is no evidence. Together at most 256 KiB, and half of the model's window.
          items: {type: object, additionalProperties: false, required: [name, text], properties: {name: {type: string, minLength: 1}, text: *string}}
        agent: {type: string, description: "Default: the session's last agent, else the default one."}
        session: {type: string, description: The key of a session to create or continue.}
        tools: {type: array, items: *string, description: "Refuse calls to all but these, where * is a wildcard. Empty refuses all."}
        require: {enum: &requirements [auto, verified, observed, none], description: The verdict that makes ok true.}
        defaultRequire: {enum: *requirements, description: Stands in for require when the config is silent too.}
        maxSteps: {type: integer, minimum: 1, maximum: 1000, description: A sender can only lower it.}
        timeoutSeconds: {type: number, minimum: 0, description: 0 is no limit. A sender can only lower it.}
        side: {type: boolean, description: "Ask aside: no tools, no evidence, nothing recorded."}
        step: {type: boolean, description: "Make one request, run its calls, and stop."}
        model: {type: string, description: "PROVIDER/ID, for the owner alone."}
        toolMode: {enum: [auto, native, constrained, guided]}
        approvalSeconds: {type: number, minimum: 0, maximum: 3600, description: "How long a call that tools.ask matches waits for a decision. Default 0: it is refused at once."}
        waitForChildren: {type: boolean, description: "Wait for child agents, and return the turn that the last report starts."}
    Turn:
      type: object
      required: [session, agent, model, root, question, attachments, ok, error, answer, verdict, stop, problems, warnings, citations, calls, searches, usage]
      properties:
        session: *string
        agent: *string
        model: *string
        root: &root {type: string, description: Empty for a sender.}
        commit: {type: string, description: "The commit that was checked out in the root. Absent outside a git repository, and for a sender."}
        question: *string
        attachments:
          type: array
          description: What went with the question. The texts are in the event turn.started.
          items: {type: object, required: [name, bytes], properties: {name: *string, bytes: *integer}}
        ok: {type: boolean, description: The required verdict was reached.}
        error: {anyOf: [{type: "null"}, *failure]}
        answer: *string
        verdict: *verdict
        stop: &stop {$ref: "#/components/schemas/Stop"}
        problems: {type: array, items: {type: object, required: [code, message], properties: {code: *string, message: *string}}}
        warnings: &strings {type: array, items: *string}
        senderWarnings: {type: array, items: *string, description: "In a sender's session, for the owner: the warnings as that sender reads them."}
        citations:
          type: array
          items:
            type: object
            required: [path, start, end, ok, text, call]
            properties:
              path: *string
              start: *integer
              end: *integer
              ok: *boolean
              text: *string
              call: *string
              server: *string
              commit: {type: string, description: "Set when a commit is cited, and no file: path is then empty, and start and end are 0."}
              result: {type: string, description: "quoted, unquoted, or the code of its problem."}
        rules: {type: integer, description: The version of the evidence rules that gave the verdict. Absent for version 1.}
        calls: *calls
        searches:
          type: array
          description: What each search covered, which is the ground of a denial or a count.
          items:
            type: object
            required: [query, path, matches, omitted]
            properties: {query: *string, path: *string, matches: *integer, omitted: *strings, server: *string}
        usage: {type: object, required: [requests, inputTokens, outputTokens], properties: {requests: *integer, inputTokens: *integer, outputTokens: *integer}}
        toolMode: *string
        repairs: *integer
        ms: *integer
    Call:
      type: object
      required: [id, name, arguments, executed, success, observation, ms]
      properties:
        id: *string
        name: *string
        arguments: {description: As the model wrote them.}
        executed: {type: boolean, description: The request was sent to the server.}
        success: *boolean
        error: {enum: [invalid_arguments, unknown_tool, denied, repeated, tool_error, timeout, unavailable, interrupted]}
        observation: {type: string, description: Exactly what the model was shown.}
        ms: *integer
        recovered: *strings
        native: *boolean
    Session:
      type: object
      required: [key, sessionId, agent, root, updated, events, question, running]
      properties:
        {key: *string, sessionId: *string, agent: *string, root: *root, sender: *string, parent: *string,
         updated: &time {type: string, format: date-time}, events: *integer, question: *string, verdict: *verdict, stop: *stop, running: *boolean}
    Event:
      type: object
      required: [seq, ts, type, sessionKey, data]
      properties: {seq: *integer, ts: *time, type: *string, sessionKey: *string, data: *object}
    Model:
      type: object
      required: [id, object, created, owned_by]
      properties: {id: *string, object: {const: model}, created: *integer, owned_by: *string}
    Invocation:
      type: object
      required: [ok]
      properties:
        ok: *boolean
        session: {type: string, description: The session that has the call on record.}
        call: *string
        result: {type: object, required: [content, isError], properties: {content: {type: array, items: *object}, isError: *boolean}}
        error: *failure
