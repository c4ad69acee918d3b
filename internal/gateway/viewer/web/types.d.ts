// The JSON that the viewer reads. Only the type checker uses this file.

/** An event of the record. Its body is one of the structs in package event. */
interface Entry { seq: number; ts: string; type: string; data: any; tree?: Part }

/** A part of a parsed answer. Text has no kind. */
interface Part { kind?: string; text?: string; parts?: Part[]; detail?: string; mark?: Mark }
interface Mark { citation: number; ok: boolean; result?: string }

interface Head {
  key: string; seq: number; hasTurns: boolean; running: boolean; children?: boolean; requests?: string[]; entries?: Entry[];
  started: { sessionId: string; agent: string; root: string; sender?: string; parent?: string } | null;
}

/** The sender is "" for the owner. */
interface Pass { pass: string; digest: string; sender: string }

/** How far a box is scrolled: from its top, or from that of the turn that begins at seq. */
interface Scroll { top: number; seq?: number }

interface Question { message: string; agent?: string; attachments?: { name: string; text: string }[]; tools?: string[]; require?: string; maxSteps?: number }

/** A question in the outbox. Its turn begins after the event seq. */
interface Sent { id: string; key: string; seq: number; question: Question; since: number; error?: string }

interface Held { id: string; session: string; name: string; args: unknown; expires: string; mayApprove: boolean }

/** Where a session comes from: a gateway, or the page itself. */
interface Source {
  head: Head;
  /** Returns the events from first to last, both included. */
  read(first: number, last: number): Promise<Entry[]>;
  /** Returns the address of another session, or "" if it cannot be shown from here. */
  link(key: string): string;
  /** Asks a question in this session, if that can be done from here. */
  again?(question: Question): void;
}

interface Problem { code: string; message: string }
interface Citation { path: string; start: number; end: number; ok: boolean; text: string; call: string; commit?: string; result?: string }

interface Outcome {
  ok: boolean; error: { type: string; message: string } | null; answer: string; verdict: string; stop: string;
  problems: Problem[]; warnings: string[]; citations: Citation[];
}

interface Search { query: string; path: string; matches: number; omitted: string[] }

interface Result {
  toolCallId: string; name: string; success: boolean; executed: boolean; error?: string; observation: string; ms: number;
  source?: { files?: { path: string; lines: [number: number, start: number, end: number][] }[]; server: string; search?: Search };
}

interface Summary {
  key: string; agent: string; updated: string; question: string; running: boolean;
  verdict?: string; stop?: string; parent?: string; sender?: string;
}

interface Agent { id: string; name?: string; model?: string; default: boolean }
interface Server { name: string; state: string; reason?: string }
interface Tool { name: string; server: string; description: string; offered: boolean; objection?: string; needsApproval: boolean; parameters?: any }

type Content = Node | string | number | false | null | undefined | Content[];

/** One line of a timeline. */
interface Step {
  icon: string; title: string; summary?: string; tone?: string; tag?: string; note?: string;
  /** why says what went wrong. */
  why?: string;
  /** mono is set when the summary is code. */
  mono?: boolean;
  /** ms is how long it took, up to the time of its event. */
  ms?: number;
  body?: () => Content;
}

interface JSON { rawJSON?(text: string): unknown }
