// The parts of dsh that this plugin uses. A plugin loaded by path cannot import dsh's own types.

/**
 * @typedef {{type: string, text?: string, toolCallId?: string, isError?: boolean}} Block
 * @typedef {{id: string, role: string, content: Block[], source: {kind: string, form?: string, cursor?: number}}} Message
 * @typedef {{type: string, seq: number, time: number, data: any}} SessionEvent
 *
 * @typedef {object} Session
 * @property {string} id
 * @property {{cwd?: string, origin?: string, parentSession?: string, seedLength?: number}} header
 * @property {number} [inheritedEventCount]
 * @property {(type: string, data: object) => unknown} append
 * @property {SessionEvent[]} [events] Before 0.2.
 * @property {() => SessionEvent[]} [snapshotEvents] Since 0.2.
 * @property {() => {config?: {provider: string, model: string}} | undefined} requestHeader
 *
 * @typedef {{id: string, session: Session, followup(message: Message): void, inject(message: Message): void}} Agent
 * @typedef {{sections: {name: string, text: string}[], variables: Record<string, string>}} Assembly
 * @typedef {{kind: string, messages: Message[]}} Decision
 *
 * @typedef {object} Context
 * @property {(event: string, listener: (...args: any[]) => unknown) => void} on
 * @property {(service: string) => any} get
 * @property {(start: () => () => unknown) => void} effect
 * @property {{section(section: object): void, assemble(about: object): Promise<Assembly>}} systemPrompt
 * @property {{register(tool: object): () => void}} tools
 * @property {(services: string[], start: (ctx: WebContext) => unknown) => void} inject
 *
 * @typedef {import("node:http").IncomingMessage} Request
 * @typedef {(request: Request, response: import("node:http").ServerResponse) => unknown} Handler
 *
 * @typedef {object} WebContext
 * @property {Context["effect"]} effect
 * @property {{register(route: object): () => void, tapIndex(edit: (html: string) => string): () => void}} webServer
 * @property {{requestRejection?(request: Request): number | undefined}} connection dsh 0.1 has no login.
 * @property {{create(row: object): Promise<string>, remove(id: string): unknown, store: Record<string, unknown>}} loader
 */

export {};
