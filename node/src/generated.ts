// Generated from the calls' schemas by `node/test --generate`. Do not edit.

import type { Content, Id, Path, Time, Vector } from "./values";

export interface UserCalls {
  /** Stores a message or a run, and returns its id. */
  remember(text: string, options?: RememberOptions): Promise<string>;
  /** Stores a message or a run, and returns its id. */
  remember(options?: RememberOptions): Promise<string>;
  /** Stores several episodes in one commit: all of them, or none. */
  rememberMany(episodes: Iterable<string | {
    text?: string;
    role?: Role;
    session?: string;
    at?: Time;
    vector?: Vector;
    speaker?: string;
    task?: string;
    inputs?: unknown;
    actions?: unknown;
    outcome?: string;
    notes?: string;
    toolCalls?: Iterable<{
      id: string;
      name: string;
      /** JSON, or a string that is kept as it is. */
      arguments?: unknown;
    }>;
    toolCallId?: string;
    /** Makes the write idempotent. The same key with other content is a conflict. */
    key?: string;
    scope?: string;
    metadata?: Record<string, unknown>;
    /** From 1 to 10. */
    importance?: number;
    expires?: Time;
    writer?: WriterInput;
  }>): Promise<string[]>;
  /** The memory with this id. */
  get(id: Id): Promise<Memory>;
  /** The memory that was written with this key, if there is one. */
  getByKey(key: string): Promise<Memory | null>;
  /** One page of memories, in order of time. */
  memories(options?: MemoriesOptions): Promise<Memory[]>;
  /** Makes these memories' recency count from now. */
  markUsed(memories: Id | Iterable<Id>): Promise<void>;
  /** The memories that best answer a query, best first. */
  recall(query: string, options?: RecallOptions): Promise<Hit[]>;
  /** A prompt that fits a budget of tokens. */
  context(query: string, options?: ContextOptions): Promise<Prompt>;
  /** A prompt that fits a budget of tokens. */
  context(options?: ContextOptions): Promise<Prompt>;
  /** A conversation's running summary and latest turns. If it is full, its older turns are folded. */
  window(name: string, budget: number, options?: WindowOptions): Promise<Window>;
  /** States a fact, which supersedes the attribute's earlier value. */
  setFact(attribute: string, value: string, options?: SetFactOptions): Promise<Memory>;
  /** States a fact only if `expected` is still the attribute's fact. Otherwise it is a conflict. */
  setFactIf(newFact: {
    attribute: string;
    value: string;
    /** By default, the user. */
    subject?: string;
    text?: string;
    /** Lets it stand beside the attribute's other values. `false` also replaces values that were learned as many, which by default it joins. */
    many?: boolean;
    validFrom?: Time;
    confidence?: number;
    sources?: Id | Iterable<Id>;
    /** Why, for `changes` to show. */
    reason?: string;
    /** Makes the write idempotent. The same key with other content is a conflict. */
    key?: string;
    scope?: string;
    metadata?: Record<string, unknown>;
    /** From 1 to 10. */
    importance?: number;
    expires?: Time;
    writer?: WriterInput;
  }, options?: SetFactIfOptions): Promise<Memory>;
  /** The user's own, unscoped fact for an attribute, if there is one. */
  fact(attribute: string): Promise<Memory | null>;
  /** Facts, in the order in which they were learned. */
  facts(options?: FactsOptions): Promise<Memory[]>;
  /** What is known of one subject; by default, the user. */
  profile(options?: ProfileOptions): Promise<Profile>;
  /** Withdraws a fact as never having held. What it superseded holds again. */
  retract(fact: Id, options?: RetractOptions): Promise<Memory>;
  /** Says that a fact stopped holding at this time, or now. */
  endFact(fact: Id, options?: EndFactOptions): Promise<Memory>;
  /** The open disputes, in every scope. */
  disputes(): Promise<Dispute[]>;
  /** Settles a dispute in favour of one side, a fact or an episode. */
  settle(winner: Id, options?: SettleOptions): Promise<Memory>;
  /** The entities that facts name, and the facts between them. */
  graph(options?: GraphOptions): Promise<Graph>;
  /** The part of the graph within some hops of an entity. */
  neighbours(entity: string, options?: NeighboursOptions): Promise<Graph>;
  /** A shortest chain of facts between two entities, if there is one within some hops. */
  path(start: string, end: string, options?: PathOptions): Promise<Edge[] | null>;
  /** Turns pending episodes into facts now, instead of waiting for the compaction thread. */
  consolidate(options?: ConsolidateOptions): Promise<Consolidation>;
  /** The oldest episodes that wait for an agent to draw facts from them, if there are any. */
  pending(options?: PendingOptions): Promise<Batch | null>;
  /** Puts proposals before the validator and the arbiter, and marks their batch as done. */
  submit(batch: Id, proposals: Iterable<ProposalInput>): Promise<Submitted>;
  /** Writes a note, in place of any with this name and scope. The reply leaves out its content. */
  setNote(name: string, content: Content, options?: SetNoteOptions): Promise<Memory>;
  /** The note with this name, if there is one. */
  note(name: string, options?: NoteOptions): Promise<Memory | null>;
  /** One page of notes, by name. */
  notes(options?: NotesOptions): Promise<Memory[]>;
  /** Deletes a note, and says whether there was one. What was derived from it stays. */
  deleteNote(name: string, options?: DeleteNoteOptions): Promise<boolean>;
  /** Makes all of the changes or none, and returns the notes set, without their content. */
  editNotes(changes: Iterable<{
    /** Writes a note, in place of any with this name and scope. The reply leaves out its content. */
    set: {
      name: string;
      /** By default, JSON's null. */
      content?: Content;
      /** Forgetting this session, or an episode of it, forgets the note. */
      session?: string;
      /** Puts it into every context, or with a session, into that session's. */
      pinned?: boolean;
      searchable?: boolean;
      /** Makes the write a conflict unless the note is at this version. 0 stands for no note. */
      ifVersion?: number;
      sources?: Id | Iterable<Id>;
      /** Makes the write idempotent. The same key with other content is a conflict. */
      key?: string;
      scope?: string;
      metadata?: Record<string, unknown>;
      /** From 1 to 10. */
      importance?: number;
      expires?: Time;
      writer?: WriterInput;
    };
  } | {
    /** Deletes a note, and says whether there was one. What was derived from it stays. */
    delete: {
      name: string;
      scope?: string;
      /** Makes it a conflict unless the note is at this version. 0 stands for no note. */
      ifVersion?: number;
    };
  } | {
    deletePrefix: {
      name: string;
      scope?: string;
    };
  }>): Promise<Memory[]>;
  /** Stores a long text so that recall finds it by passage, in place of any with its name. */
  setDocument(name: string, content: Content, options?: SetDocumentOptions): Promise<Memory[]>;
  /** Deletes a document's passages, and says whether there were any. */
  deleteDocument(name: string, options?: DeleteDocumentOptions): Promise<boolean>;
  /** Stores a new version, and approves it. */
  setRule(name: string, text: string, options?: SetRuleOptions): Promise<Memory>;
  /** Stores a new version, which has no effect until it is approved. */
  proposeRule(name: string, text: string, options?: ProposeRuleOptions): Promise<Memory>;
  /** Puts a version in force; by default, the one proposed. */
  approveRule(name: string, options?: ApproveRuleOptions): Promise<Memory>;
  /** Turns a proposal down. */
  rejectRule(name: string, options?: RejectRuleOptions): Promise<Memory>;
  /** Withdraws the version in force. */
  retireRule(name: string, options?: RetireRuleOptions): Promise<Memory>;
  /** Puts the version that was in force before back in force. */
  rollbackRule(name: string, options?: RollbackRuleOptions): Promise<Memory>;
  /** The version in force, if there is one. */
  rule(name: string, options?: RuleOptions): Promise<Memory | null>;
  /** The rules in force. */
  rules(options?: RulesOptions): Promise<Memory[]>;
  /** The versions that wait for an operator, in every scope that the session sees. */
  proposedRules(): Promise<Memory[]>;
  /** The rules in force that best fit what the agent is about to do. */
  findRules(intent: string, options?: FindRulesOptions): Promise<Memory[]>;
  /** Every version of a rule, oldest first. */
  ruleHistory(name: string, options?: RuleHistoryOptions): Promise<Memory[]>;
  /** What changed between two versions, as a unified diff. */
  diffRule(name: string, old: number, newer: number, options?: DiffRuleOptions): Promise<string>;
  /** Asks the store's chat model where the latest sessions contradict the rules in force. */
  checkDrift(options?: CheckDriftOptions): Promise<Contradiction[]>;
  /** Sets a reminder with one trigger: a time, a schedule, a signal or a matching episode. */
  remind(text: string, options?: RemindOptions): Promise<Memory>;
  /** The reminders that are not done. */
  reminders(options?: RemindersOptions): Promise<Memory[]>;
  /** The reminders that are due. This takes none of them. */
  dueReminders(options?: DueRemindersOptions): Promise<Memory[]>;
  /** Deletes a reminder. */
  cancelReminder(reminder: Id): Promise<void>;
  /** Makes the reminders that wait for this signal due, and says how many there are. */
  signal(name: string, options?: SignalOptions): Promise<number>;
  /** Takes due reminders. Nobody else gets them until the lease runs out. */
  takeReminders(options?: TakeRemindersOptions): Promise<Delivery[]>;
  /** Says that the work of a delivery, or of a due reminder, is done. */
  acknowledge(delivery: Id): Promise<void>;
  /** Every scope that has memories or aliases, by name. */
  projects(): Promise<Project[]>;
  /** Gives a project a new name. The old one stays as an alias. */
  renameProject(project: string, name: string): Promise<Project>;
  /** Makes one project part of another, whose name it takes. */
  mergeProjects(project: string, into: string): Promise<Project>;
  /** Makes an alias a project of its own, with the memories that were written in that scope. */
  splitProject(alias: string): Promise<Project>;
  /** Erases memories, and everything derived from them. One of the first seven arguments says which. */
  forget(memories: Id | Iterable<Id>, options?: ForgetOptions): Promise<Receipt>;
  /** Erases memories, and everything derived from them. One of the first seven arguments says which. */
  forget(options?: ForgetOptions): Promise<Receipt>;
  /** What `forget` would take. It changes nothing. */
  preview(memories: Id | Iterable<Id>, options?: PreviewOptions): Promise<Preview>;
  /** What `forget` would take. It changes nothing. */
  preview(options?: PreviewOptions): Promise<Preview>;
  /** The receipts for what was erased of this user, oldest first. */
  receipts(): Promise<Receipt[]>;
  /** Those of these keys whose memory was erased, and that none has now. */
  erasedKeys(keys: string | Iterable<string>): Promise<string[]>;
  /** How many erasures this user's memory has had. */
  erasureCount(): Promise<number>;
  /** The user's memories that hold a secret, oldest first. */
  scan(): Promise<Exposure[]>;
  /** All that is stored of the user and why, as a text for them to read. */
  accessReport(): Promise<AccessReport>;
  /** Where a memory came from, as a tree. */
  why(memory: Id): Promise<Provenance>;
  /** Every record of the user's log, oldest first. */
  log(): AsyncGenerator<LogRecord, void>;
  /** Every memory of every kind and scope. */
  export(): AsyncGenerator<Memory, void>;
  /** One page of what was learned, replaced, disputed, corrected and erased, newest first. */
  changes(since: Time, options?: ChangesOptions): Promise<Change[]>;
  /** One page of what was learned, replaced, disputed, corrected and erased, newest first. */
  changes(options?: ChangesOptions): Promise<Change[]>;
  /** One page of the prompts that the policy had recorded, newest first. */
  prompts(options?: PromptsOptions): Promise<PromptRecord[]>;
  /** One page of sessions, in the order in which their last turns were stored. */
  conversations(options?: ConversationsOptions): Promise<Conversation[]>;
  /** Sizes and pending work. */
  stats(): Promise<Stats>;
  /** Does now all that the compaction thread would. */
  upkeep(): Promise<void>;
  /** Drops views and index files, and makes them again from the log. */
  replay(): Promise<Stats>;
  /** Rewrites the user's log, or each damaged log of the store, with all that can be read of it. */
  salvage(): Promise<Salvaged[]>;
}

export interface StoreCalls {
  /** Recalls for many users at once, on every core. The results are in the order of the queries. */
  recallMany(queries: Iterable<{
    user: string;
    /** The memories that best answer a query, best first. */
    recall: {
      query: string;
      limit?: number;
      vector?: Vector;
      /** Leaves out hits whose relevance is below this. */
      floor?: number;
      /** Other users to search too. */
      shared?: string | Iterable<string>;
      ranking?: "default" | "balanced" | "vectors_only";
      /** Changes the ranking's weight for each signal that it names. */
      weights?: Record<string, number>;
      exact?: boolean;
      explain?: boolean;
      kind?: Kind | readonly Kind[];
      since?: Time;
      /** Exclusive. */
      until?: Time;
      session?: string;
      role?: Role;
      speaker?: string;
      task?: string;
      outcome?: string;
      scope?: string;
      allScopes?: boolean;
      /** A dotted name reaches into objects, and an array matches any of its elements. */
      metadata?: Record<string, unknown>;
    };
  }>): Promise<Hit[][]>;
  /** Turns pending episodes into facts now, instead of waiting for the compaction thread. */
  consolidate(options?: ConsolidateOptions): Promise<Consolidation>;
  /** How the store turns episodes into facts, and what it lets go. */
  policy(): Promise<Policy>;
  /** Takes due reminders. Nobody else gets them until the lease runs out. */
  takeReminders(options?: TakeRemindersOptions): Promise<Delivery[]>;
  /** The heads of all logs, to keep where the store's writers cannot change them. */
  anchor(): Promise<Anchor>;
  /** Checks every log, and that each has only grown since `anchor`. Damage is in the report. */
  verify(options?: VerifyOptions): Promise<Report>;
  /** Checks that an erasure was carried out, and gives its receipt signed. */
  signReceipt(receipt: Id, key: string): Promise<Receipt>;
  /** The ids of the users that start with a prefix, in order. */
  users(prefix: string, options?: UsersOptions): Promise<string[]>;
  /** The ids of the users that start with a prefix, in order. */
  users(options?: UsersOptions): Promise<string[]>;
  /** Sizes and pending work. */
  stats(): Promise<Stats>;
  /** Does now all that the compaction thread would. */
  upkeep(): Promise<void>;
  /** Makes this process's writes so far durable. Without relaxed durability they already are. */
  flush(): Promise<void>;
  /** Drops views and index files, and makes them again from the log. */
  replay(): Promise<Stats>;
  /** Rewrites the user's log, or each damaged log of the store, with all that can be read of it. */
  salvage(): Promise<Salvaged[]>;
  /** Copies the store to a new place, checking every record. */
  backup(to: Path): Promise<Copied>;
  /** The ledger of erasures, for a later restore. */
  ledger(): Promise<Uint8Array>;
}

export interface AccessReport {
  text: string;
  memories: Memory[];
  receipts: Receipt[];
  leftOut: number;
}

export interface Affected {
  id: string;
  kind: Kind;
  text: string;
  scope?: string | null;
  reason: string;
}

export interface Anchor {
  at: string;
  heads: Record<string, unknown>[];
}

export type AnchorInput = {
  at?: Time;
  heads?: Iterable<Record<string, unknown>>;
};

export interface ApproveRuleOptions {
  version?: number;
  scope?: string;
}

export interface Batch {
  id: string;
  episodes: Memory[];
  facts: Memory[];
  earlier: Memory[];
}

export interface Change {
  seq: number;
  recorded: string;
  change: string;
  action: string;
  memory?: Memory | null;
  other?: Memory | null;
  counts?: Record<string, number>;
  writer?: string | null;
  reason?: string | null;
}

export interface ChangesOptions {
  since?: Time;
  /** Exclusive. */
  until?: Time;
  /** Only this scope and what has none; by default, every scope. */
  scope?: string;
  /** The writer's name. */
  writer?: string;
  /** The `seq` of the last change of the page before. */
  before?: number;
  limit?: number;
}

export interface CheckDriftOptions {
  sessions?: number;
  scope?: string;
  shared?: string | Iterable<string>;
}

export interface ConsolidateOptions {
  /** Whether to read every episode again with the built-in extractor. */
  again?: boolean;
}

export interface Consolidation {
  episodes: number;
  facts: number;
  repeated: number;
  superseded: number;
  disputed: number;
  summaries: number;
  insights: number;
  expired: number;
  failed: number;
}

export interface ContextOptions {
  query?: string;
  budget?: number;
  session?: string;
  scope?: string;
  /** Other users whose rules, facts and documents are added. */
  shared?: string | Iterable<string>;
  vector?: Vector;
  /** Recalls only memories of at least this relevance. */
  floor?: number;
  /** Leaves out the turns that overflow the window. Folding them would write a summary. */
  withoutFolding?: boolean;
  /** What a colleague would know at the start of a conversation. `session` is left out. */
  briefing?: boolean;
  /** Only the few memories that bear on the query, if any do. `session` is left out. */
  onlyRelevant?: boolean;
  /** Memories to leave out, such as those of earlier prompts. */
  without?: Id | Iterable<Id>;
}

export interface Contradiction {
  rule: Memory;
  episode: Memory;
  reason: string;
}

export interface Conversation {
  turns: number;
  first: Memory;
  last: Memory;
}

export interface ConversationsOptions {
  limit?: number;
  newestFirst?: boolean;
  /** The last memory of the page before. */
  after?: Id;
  kind?: Kind | readonly Kind[];
  since?: Time;
  /** Exclusive. */
  until?: Time;
  session?: string;
  role?: Role;
  speaker?: string;
  task?: string;
  outcome?: string;
  scope?: string;
  allScopes?: boolean;
  /** A dotted name reaches into objects, and an array matches any of its elements. */
  metadata?: Record<string, unknown>;
}

export interface Copied {
  users: number;
  records: number;
  erasures: number;
}

export interface DeleteDocumentOptions {
  scope?: string;
}

export interface DeleteNoteOptions {
  scope?: string;
  /** Makes it a conflict unless the note is at this version. 0 stands for no note. */
  ifVersion?: number;
}

export interface Delivery {
  id: string;
  user: string;
  reminder: Memory;
  due: string;
  attempt: number;
  leaseUntil: string;
  cause?: string | null;
}

export interface DiffRuleOptions {
  scope?: string;
}

export interface Dispute {
  fact: Memory;
  against: Memory[];
}

export interface DueRemindersOptions {
  scope?: string;
}

export interface Edge {
  from: string;
  relation: string;
  to: string;
  fact: string;
  status: string;
  validFrom: string;
  validUntil?: string | null;
}

export interface EndFactOptions {
  at?: Time;
  /** Why, for `changes` to show. */
  reason?: string;
}

export interface Entity {
  name: string;
  aliases: string[];
}

export interface ErasedUser {
  user: string;
  receipt: Receipt;
}

export interface ErasedUsers {
  erased: ErasedUser[];
  failures: NotErased[];
}

export interface Exposure {
  id: string;
  kind: Kind;
  secrets: string[];
  excerpt: string;
  state: boolean;
}

export interface FactsOptions {
  subject?: string;
  attribute?: string;
  scope?: string;
  allScopes?: boolean;
  /** Those that held at this time. */
  asOf?: Time;
  /** Goes by what had been learned up to this time. */
  knownAt?: Time;
  /** Adds those that no longer hold. */
  all?: boolean;
  after?: Id;
  limit?: number;
}

export interface Failure {
  at: string;
  job: string;
  message: string;
}

export interface FindRulesOptions {
  limit?: number;
  scope?: string;
}

export interface Finding {
  damage: boolean;
  log?: string | null;
  user?: string | null;
  message: string;
}

export interface ForgetOptions {
  memories?: Id | Iterable<Id>;
  key?: string;
  session?: string;
  /** Everything in this scope, and in the other scopes of its project. */
  project?: string;
  /** Every memory, in any scope, that holds this text whatever its letter case and accents. */
  matching?: string;
  /** Every memory, in any scope, that is about this topic, with the replies around them. */
  about?: string;
  /** The whole user. */
  all?: boolean;
  /** Has `matching` match only whole words. */
  wholeWords?: boolean;
  /** Of a topic or a match, exactly these, as chosen from its preview. */
  only?: Id | Iterable<Id>;
  /** Of a topic or a match, all but these. */
  spare?: Id | Iterable<Id>;
  /** Returns once no read can see them, before their bytes are gone. */
  deferPurge?: boolean;
  /** Why, for `changes` to show. */
  reason?: string;
}

export interface Graph {
  nodes: Entity[];
  edges: Edge[];
}

export interface GraphOptions {
  subject?: string;
  attribute?: string;
  scope?: string;
  allScopes?: boolean;
  /** Those that held at this time. */
  asOf?: Time;
  /** Goes by what had been learned up to this time. */
  knownAt?: Time;
  /** Adds those that no longer hold. */
  all?: boolean;
  after?: Id;
  limit?: number;
}

export interface Hit {
  id: string;
  kind: Kind;
  text: string;
  at: string;
  recorded: string;
  session?: string;
  key?: string;
  scope?: string;
  metadata?: Record<string, unknown>;
  importance?: number;
  expires?: string;
  writer?: Writer;
  sources: string[];
  vector?: Float32Array;
  utcOffset?: number;
  role?: Role;
  speaker?: string;
  task?: string;
  inputs?: unknown;
  actions?: unknown;
  outcome?: string;
  notes?: string;
  toolCalls?: ToolCall[];
  toolCallId?: string;
  subject?: string;
  attribute?: string;
  value?: string;
  status?: string;
  validFrom?: string;
  validUntil?: string | null;
  many?: boolean;
  confidence?: number;
  trust?: Trust;
  supersededBy?: string;
  disputedBy?: string[];
  retracted?: boolean;
  quoted?: boolean;
  stale?: boolean;
  name?: string;
  version?: number;
  form?: string;
  steps?: string[];
  trigger?: Record<string, unknown>;
  repeating?: boolean;
  due?: string | null;
  leaseUntil?: string | null;
  done?: boolean;
  format?: string;
  size?: number;
  bytes?: Uint8Array;
  created?: string;
  pinned?: boolean;
  searchable?: boolean;
  document?: string;
  score: number;
  relevance: number;
  outdated?: boolean;
  conflicts?: Memory[];
  shared?: string;
  explanation?: Record<string, number>;
}

export interface ImportMemoriesOptions {
  path?: Path;
  records?: Uint8Array;
  /** Gets the records that name no user. */
  user?: string;
  /** The scope of the records that name none. */
  scope?: string;
  /** How to read 03/04/2026: `day_first` or `month_first`. */
  dateOrder?: string;
  encoding?: string;
  /** Stores records again that were erased. */
  readmit?: boolean;
  /** Gives each coding agent's transcript the scope of its working folder's project. */
  byProject?: boolean;
  /** Also stores the commands, changed files and fixed errors of such transcripts. */
  work?: boolean;
}

export interface ImportOutcome {
  imported: number;
  duplicates: number;
  erased: number;
  skipped: Record<string, number>;
}

export type Kind = "episode" | "fact" | "summary" | "rule" | "reminder" | "note";

export interface LogRecord {
  seq: number;
  id?: string | null;
  recorded: string;
  kind: string;
  state: string;
  cites: number[];
  saw: number[];
  ends: number[];
  commitment: string;
  text?: string | null;
  session?: string | null;
  scope?: string | null;
  writer?: string | null;
  reason?: string | null;
}

export interface MemoriesOptions {
  limit?: number;
  newestFirst?: boolean;
  /** The last memory of the page before. */
  after?: Id;
  kind?: Kind | readonly Kind[];
  since?: Time;
  /** Exclusive. */
  until?: Time;
  session?: string;
  role?: Role;
  speaker?: string;
  task?: string;
  outcome?: string;
  scope?: string;
  allScopes?: boolean;
  /** A dotted name reaches into objects, and an array matches any of its elements. */
  metadata?: Record<string, unknown>;
}

export interface Memory {
  id: string;
  kind: Kind;
  text: string;
  at: string;
  recorded: string;
  session?: string;
  key?: string;
  scope?: string;
  metadata?: Record<string, unknown>;
  importance?: number;
  expires?: string;
  writer?: Writer;
  sources: string[];
  vector?: Float32Array;
  utcOffset?: number;
  role?: Role;
  speaker?: string;
  task?: string;
  inputs?: unknown;
  actions?: unknown;
  outcome?: string;
  notes?: string;
  toolCalls?: ToolCall[];
  toolCallId?: string;
  subject?: string;
  attribute?: string;
  value?: string;
  status?: string;
  validFrom?: string;
  validUntil?: string | null;
  many?: boolean;
  confidence?: number;
  trust?: Trust;
  supersededBy?: string;
  disputedBy?: string[];
  retracted?: boolean;
  quoted?: boolean;
  stale?: boolean;
  name?: string;
  version?: number;
  form?: string;
  steps?: string[];
  trigger?: Record<string, unknown>;
  repeating?: boolean;
  due?: string | null;
  leaseUntil?: string | null;
  done?: boolean;
  format?: string;
  size?: number;
  bytes?: Uint8Array;
  created?: string;
  pinned?: boolean;
  searchable?: boolean;
  document?: string;
}

export interface NeighboursOptions {
  hops?: number;
  subject?: string;
  attribute?: string;
  scope?: string;
  allScopes?: boolean;
  /** Those that held at this time. */
  asOf?: Time;
  /** Goes by what had been learned up to this time. */
  knownAt?: Time;
  /** Adds those that no longer hold. */
  all?: boolean;
  after?: Id;
  limit?: number;
}

export interface NotErased {
  code: string;
  message: string;
}

export interface NoteOptions {
  scope?: string;
}

export interface NotesOptions {
  prefix?: string;
  limit?: number;
  /** The last name of the page before. */
  after?: string;
  reverse?: boolean;
  withoutContent?: boolean;
  scope?: string;
}

export interface PathOptions {
  hops?: number;
  subject?: string;
  attribute?: string;
  scope?: string;
  allScopes?: boolean;
  /** Those that held at this time. */
  asOf?: Time;
  /** Goes by what had been learned up to this time. */
  knownAt?: Time;
  /** Adds those that no longer hold. */
  all?: boolean;
  after?: Id;
  limit?: number;
}

export interface PendingOptions {
  limit?: number;
  scope?: string;
}

export interface Policy {
  automatic: boolean;
  builtIn: boolean;
  vocabulary: string;
  similarRuns: number;
  agreeingRuns: number;
  reflectAt: number;
  importanceFloor?: number | null;
  retentionDays?: number | null;
  secrets: string;
  secretPatterns: string[];
  neverLearn: string[];
  recordPrompts: boolean;
}

export interface Preview {
  counts: Record<string, number>;
  ids: string[];
  memories: Affected[];
  stillStatedBy?: string[];
  stillResembling?: string[];
  reasons?: number;
}

export interface PreviewOptions {
  memories?: Id | Iterable<Id>;
  key?: string;
  session?: string;
  /** Everything in this scope, and in the other scopes of its project. */
  project?: string;
  /** Every memory, in any scope, that holds this text whatever its letter case and accents. */
  matching?: string;
  /** Every memory, in any scope, that is about this topic, with the replies around them. */
  about?: string;
  /** The whole user. */
  all?: boolean;
  /** Has `matching` match only whole words. */
  wholeWords?: boolean;
  /** Of a topic or a match, exactly these, as chosen from its preview. */
  only?: Id | Iterable<Id>;
  /** Of a topic or a match, all but these. */
  spare?: Id | Iterable<Id>;
  /** Returns once no read can see them, before their bytes are gone. */
  deferPurge?: boolean;
  /** Why, for `changes` to show. */
  reason?: string;
}

export interface Profile {
  subject: string;
  aliases: string[];
  attributes: Record<string, unknown>;
  disputed: Record<string, unknown>;
}

export interface ProfileOptions {
  subject?: string;
  attribute?: string;
  scope?: string;
  allScopes?: boolean;
  /** Those that held at this time. */
  asOf?: Time;
  /** Goes by what had been learned up to this time. */
  knownAt?: Time;
  /** Adds those that no longer hold. */
  all?: boolean;
  after?: Id;
  limit?: number;
}

export interface Project {
  name: string;
  aliases: string[];
  counts: Record<string, number>;
  updated?: string | null;
  split: boolean;
}

export interface Prompt {
  text: string;
  tokens: number;
  ids: string[];
  messages: Record<string, unknown>[];
  stable: number;
  leftOut: Record<string, number>;
  pressure: boolean;
}

export interface PromptRecord {
  seq: number;
  recorded: string;
  ids: string[];
  tokens: number;
  session?: string | null;
  writer?: string | null;
}

export interface PromptsOptions {
  /** Only those that showed this memory. */
  showing?: Id;
  /** The `seq` of the last prompt of the page before. */
  before?: number;
  limit?: number;
}

export type ProposalInput = {
  subject?: string;
  attribute?: string;
  value?: string;
  text?: string;
  many?: boolean;
  validFrom?: Time;
  confidence?: number;
  importance?: number;
  sources?: Id | Iterable<Id>;
  replaces?: Id | Iterable<Id>;
  disputes?: Id | Iterable<Id>;
};

export interface ProposeRuleOptions {
  /** These make it a procedure. */
  steps?: string | Iterable<string>;
  form?: RuleForm;
  sources?: Id | Iterable<Id>;
  /** Makes the write idempotent. The same key with other content is a conflict. */
  key?: string;
  scope?: string;
  metadata?: Record<string, unknown>;
  /** From 1 to 10. */
  importance?: number;
  expires?: Time;
  writer?: WriterInput;
}

export interface Provenance {
  id: string;
  memory?: Memory | null;
  sources: Provenance[];
  saw: string[];
  replaced: Provenance[];
  writer?: string | null;
}

export interface RecallOptions {
  limit?: number;
  vector?: Vector;
  /** Leaves out hits whose relevance is below this. */
  floor?: number;
  /** Other users to search too. */
  shared?: string | Iterable<string>;
  ranking?: "default" | "balanced" | "vectors_only";
  /** Changes the ranking's weight for each signal that it names. */
  weights?: Record<string, number>;
  exact?: boolean;
  explain?: boolean;
  kind?: Kind | readonly Kind[];
  since?: Time;
  /** Exclusive. */
  until?: Time;
  session?: string;
  role?: Role;
  speaker?: string;
  task?: string;
  outcome?: string;
  scope?: string;
  allScopes?: boolean;
  /** A dotted name reaches into objects, and an array matches any of its elements. */
  metadata?: Record<string, unknown>;
}

export interface Receipt {
  id: string;
  at: string;
  counts: Record<string, number>;
  purged: boolean;
  stillStatedBy?: string[];
  stillResembling?: string[];
  covered?: Record<string, unknown>;
  signature?: Record<string, unknown>;
}

export interface RejectRuleOptions {
  version?: number;
  scope?: string;
}

export interface Rejection {
  proposal: number;
  reason: string;
}

export interface RememberOptions {
  text?: string;
  role?: Role;
  session?: string;
  at?: Time;
  vector?: Vector;
  speaker?: string;
  task?: string;
  inputs?: unknown;
  actions?: unknown;
  outcome?: string;
  notes?: string;
  toolCalls?: Iterable<{
    id: string;
    name: string;
    /** JSON, or a string that is kept as it is. */
    arguments?: unknown;
  }>;
  toolCallId?: string;
  /** Makes the write idempotent. The same key with other content is a conflict. */
  key?: string;
  scope?: string;
  metadata?: Record<string, unknown>;
  /** From 1 to 10. */
  importance?: number;
  expires?: Time;
  writer?: WriterInput;
}

export interface RemindOptions {
  at?: Time;
  cron?: string;
  /** The time zone of `cron`; by default, UTC. */
  zone?: string;
  onSignal?: string;
  onEpisode?: WatchInput;
  /** Waits for the signal or the episode again after each delivery. */
  repeating?: boolean;
  sources?: Id | Iterable<Id>;
  /** Makes the write idempotent. The same key with other content is a conflict. */
  key?: string;
  scope?: string;
  metadata?: Record<string, unknown>;
  /** From 1 to 10. */
  importance?: number;
  expires?: Time;
  writer?: WriterInput;
}

export interface RemindersOptions {
  scope?: string;
}

export interface Report {
  findings: Finding[];
  users: number;
  records: number;
  erasures: number;
  receipts?: Receipt[];
  mismatches: number;
}

export interface RetireRuleOptions {
  scope?: string;
}

export interface RetractOptions {
  /** Why, for `changes` to show. */
  reason?: string;
}

export type Role = "user" | "assistant" | "system" | "tool";

export interface RollbackRuleOptions {
  scope?: string;
}

export type RuleForm = "instruction" | "procedure" | "lesson";

export interface RuleHistoryOptions {
  scope?: string;
}

export interface RuleOptions {
  scope?: string;
}

export interface RulesOptions {
  scope?: string;
}

export interface Salvaged {
  log: string;
  user?: string | null;
  records: number;
  lost: number[];
  missing: boolean;
}

export interface SetDocumentOptions {
  /** Forgetting this session, or an episode of it, forgets the note. */
  session?: string;
  /** Puts it into every context, or with a session, into that session's. */
  pinned?: boolean;
  searchable?: boolean;
  /** Makes the write a conflict unless the note is at this version. 0 stands for no note. */
  ifVersion?: number;
  sources?: Id | Iterable<Id>;
  /** Makes the write idempotent. The same key with other content is a conflict. */
  key?: string;
  scope?: string;
  metadata?: Record<string, unknown>;
  /** From 1 to 10. */
  importance?: number;
  expires?: Time;
  writer?: WriterInput;
}

export interface SetFactIfOptions {
  /** Without it, the attribute must have no fact. */
  expected?: Id;
}

export interface SetFactOptions {
  /** By default, the user. */
  subject?: string;
  text?: string;
  /** Lets it stand beside the attribute's other values. `false` also replaces values that were learned as many, which by default it joins. */
  many?: boolean;
  validFrom?: Time;
  confidence?: number;
  sources?: Id | Iterable<Id>;
  /** Why, for `changes` to show. */
  reason?: string;
  /** Makes the write idempotent. The same key with other content is a conflict. */
  key?: string;
  scope?: string;
  metadata?: Record<string, unknown>;
  /** From 1 to 10. */
  importance?: number;
  expires?: Time;
  writer?: WriterInput;
}

export interface SetNoteOptions {
  /** Forgetting this session, or an episode of it, forgets the note. */
  session?: string;
  /** Puts it into every context, or with a session, into that session's. */
  pinned?: boolean;
  searchable?: boolean;
  /** Makes the write a conflict unless the note is at this version. 0 stands for no note. */
  ifVersion?: number;
  sources?: Id | Iterable<Id>;
  /** Makes the write idempotent. The same key with other content is a conflict. */
  key?: string;
  scope?: string;
  metadata?: Record<string, unknown>;
  /** From 1 to 10. */
  importance?: number;
  expires?: Time;
  writer?: WriterInput;
}

export interface SetRuleOptions {
  /** These make it a procedure. */
  steps?: string | Iterable<string>;
  form?: RuleForm;
  sources?: Id | Iterable<Id>;
  /** Makes the write idempotent. The same key with other content is a conflict. */
  key?: string;
  scope?: string;
  metadata?: Record<string, unknown>;
  /** From 1 to 10. */
  importance?: number;
  expires?: Time;
  writer?: WriterInput;
}

export interface SettleOptions {
  /** Why, for `changes` to show. */
  reason?: string;
}

export interface SignalOptions {
  scope?: string;
}

export interface Space {
  name: string;
  dimensions: number;
}

export interface Stats {
  users: number;
  damagedUsers: number;
  memories: Record<string, number>;
  records: number;
  logBytes: number;
  indexBytes: number;
  cacheBytes: number;
  pending: Record<string, number>;
  embedder?: Space | null;
  lastFailure?: Failure | null;
}

export interface Submitted {
  facts: Memory[];
  rejected: Rejection[];
}

export interface TakeRemindersOptions {
  /** In seconds. */
  lease?: number;
  limit?: number;
}

export interface ToolCall {
  id: string;
  name: string;
  arguments: string;
}

export type Trust = "tool" | "agent" | "user" | "operator";

export interface UsersOptions {
  prefix?: string;
}

export interface VerifyOptions {
  anchor?: AnchorInput;
}

export interface VerifyReceiptOptions {
  /** The whole receipt, each of whose fields must then be as the ledger has it. */
  fields?: Record<string, unknown>;
}

export type WatchInput = {
  containing?: string;
  role?: Role;
  session?: string;
  speaker?: string;
  task?: string;
  outcome?: string;
  metadata?: Record<string, unknown>;
};

export interface Window {
  summary: Memory[];
  turns: Memory[];
  tokens: number;
  pressure: boolean;
  folded: number;
}

export interface WindowOptions {
  scope?: string;
}

export interface Writer {
  trust: Trust;
  name?: string;
  model?: string;
}

export type WriterInput = Trust | {
  trust: Trust;
  name?: string;
  model?: string;
};
