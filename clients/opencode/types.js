// The parts of OpenCode that this plugin uses.

/**
 * @typedef {object} Session
 * @property {string} id
 * @property {string} directory
 * @property {string} [parentID] Only a sub-agent has one.
 * @property {{permission: string, action: string}[]} [permission]
 *
 * @typedef {object} Message
 * @property {string} id
 * @property {string} sessionID
 * @property {string} role
 * @property {{created: number}} time
 * @property {string} [parentID] The user's message that it answers.
 * @property {unknown} [summary] `true` for a compaction's.
 *
 * @typedef {object} Call
 * @property {string} status
 * @property {Record<string, any>} input
 * @property {string} [output]
 * @property {string} [error]
 * @property {{exit?: number | null, output?: string, interrupted?: boolean}} [metadata]
 *
 * @typedef {object} Part
 * @property {string} id
 * @property {string} sessionID
 * @property {string} messageID
 * @property {string} type
 * @property {string} [text]
 * @property {boolean} [synthetic] For the model alone.
 * @property {boolean} [ignored] For the user alone.
 * @property {{memoryd?: {session: string, typed?: string}}} [metadata]
 * @property {string} [tool]
 * @property {Call} [state]
 *
 * @typedef {(request: object) => Promise<any>} Endpoint
 * @typedef {object} Client
 * @property {{get: Endpoint, messages: Endpoint}} session
 * @property {{showToast: Endpoint}} tui
 * @property {{log: Endpoint}} app
 */

export {};
