// Runs in dsh's web page, and shows the panel in dsh's slots. dsh takes one classic script, with no imports.

/** @type {any} */ (window).__ModuleLoader__.load({
  id: "dsh-memoryd-web",
  factory: (/** @type {(name: string) => any} */ fromDsh) => {
    const { createElement: h, Fragment, useState } = fromDsh("react");

    /**
     * @typedef {object} InSession
     * @property {string} sessionId
     * @property {(pick: (sessions: any) => any) => any} useSessions
     */

    const STYLE = `
      .memoryd-frame { display: block; width: 100%; height: 100%; border: 0; }
      .memoryd-frame[data-fit] {
        align-self: center; height: 0;
        width: min(var(--dsh-composer-card-max-width, 780px), 100% - 32px);
      }
      .memoryd-tab { box-sizing: border-box; height: 100%; padding-bottom: var(--dsh-composer-height, 152px); }
      .memoryd-entry, .memoryd-close {
        display: flex; align-items: center; border: 0; background: none; cursor: pointer;
        color: var(--dsw-alias-label-primary); font: inherit; white-space: nowrap;
      }
      .memoryd-entry:hover, .memoryd-close:hover { background: var(--dsw-alias-interactive-bg-hover); }
      .memoryd-entry { flex: 1; gap: 8px; height: 42px; margin: 0 -2px; padding: 0 8px; border-radius: 12px; }
      .memoryd-entry[data-narrow], .memoryd-close {
        flex: none; justify-content: center; width: 36px; height: 36px; margin: 0; padding: 0; border-radius: 50%;
      }
      .memoryd-dialog {
        width: min(1400px, 100vw - 48px); max-width: none; height: calc(100vh - 48px); max-height: none;
        padding: 0; overflow: hidden; border: 0; border-radius: 24px; outline: none;
        background: var(--dsw-alias-bg-base); color: var(--dsw-alias-label-primary); box-shadow: var(--dsw-shadow-lv3);
      }
      .memoryd-dialog[open] { display: grid; grid-template-rows: auto 1fr; }
      .memoryd-dialog::backdrop { background: var(--dsw-alias-bg-mask-1); backdrop-filter: var(--dsw-mask-blur); }
      .memoryd-dialog header {
        display: flex; align-items: center; justify-content: space-between; padding: 8px 12px 8px 24px;
        border-bottom: 1px solid var(--dsw-alias-border-l2); font-size: 16px; font-weight: 500;
      }`;
    const MEMORY_ICON = "M12 3a9 9 0 1 0 9 9M12 8a4 4 0 1 0 4 4M18.5 4.5a1 1 0 1 0 0 2a1 1 0 0 0 0-2";
    const CLOSE_ICON = "M6 6l12 12M18 6L6 18";

    /** @param {string} english @param {string} chinese */
    const t = (english, chinese) => (document.documentElement.lang.startsWith("zh") ? chinese : english);
    const memory = () => t("Memory", "记忆");
    const knowledge = () => t("Knowledge", "知识");

    /** @param {string} path */
    function icon(path, size = 16) {
      const pen = { fill: "none", stroke: "currentColor", strokeWidth: 2, strokeLinecap: "round" };
      const box = { width: size, height: size, viewBox: "0 0 24 24", "aria-hidden": true };
      return h("svg", { ...box, ...pen }, h("path", { d: path }));
    }

    /** A new address is a new frame, so that dsh's Back button never steps through ours. */
    function frame(/** @type {string} */ title, /** @type {string} */ address, more = {}) {
      const src = `/memoryd/?embed${address}`;
      return h("iframe", { key: src, src, title, className: "memoryd-frame", ...more });
    }

    /** @param {InSession} props */
    function useSessionQuery({ sessionId, useSessions }) {
      const cwd = useSessions((sessions) => sessions.byId[sessionId]?.cwd);
      return new URLSearchParams({ session: sessionId, ...(cwd && { cwd }) });
    }

    const Panel = () => frame(memory(), "#/home");
    const Settings = () => frame(t("Memory settings", "记忆设置"), "&bare#/settings");

    /** @param {InSession} props */
    function Knowledge(props) {
      // The attribute makes dsh give this view the whole height and leave the scrolling to it.
      const filling = { className: "memoryd-tab", "data-conversation-composer-overlay": "" };
      return h("div", filling, frame(knowledge(), `&bare#/knowledge?${useSessionQuery(props)}`));
    }

    /** @param {InSession & {session?: {blank: boolean}}} props */
    function Chips(props) {
      const address = `&bare#/chips?${useSessionQuery(props)}`;
      return props.session?.blank ? frame(t("Memory groups", "记忆分组"), address, { "data-fit": "" }) : null;
    }

    /** For a dsh that has no pages beside the conversation. @param {{wide: boolean}} props */
    function SidebarButton({ wide }) {
      const [open, setOpen] = useState(false);
      const entry = {
        className: "memoryd-entry",
        "aria-label": memory(),
        "data-narrow": wide ? undefined : "",
      };
      return h(
        Fragment,
        null,
        h(
          "button",
          { ...entry, onClick: () => setOpen(true) },
          icon(MEMORY_ICON, wide ? 16 : 18),
          wide && memory(),
        ),
        open && h(Dialog, { onClose: () => setOpen(false) }),
      );
    }

    /** @param {{onClose: () => void}} props */
    function Dialog({ onClose }) {
      const show = (/** @type {HTMLDialogElement | null} */ dialog) => {
        if (dialog && !dialog.open) dialog.showModal();
      };
      const close = { className: "memoryd-close", "aria-label": t("Close", "关闭") };
      return h(
        "dialog",
        { className: "memoryd-dialog", "aria-label": memory(), closedby: "any", ref: show, onClose },
        h(
          "header",
          null,
          memory(),
          h("form", { method: "dialog" }, h("button", close, icon(CLOSE_ICON, 18))),
        ),
        h(Panel),
      );
    }

    /** @param {any} ctx */
    function fillSlots(ctx) {
      let hasPages = false;
      /** @param {string} name @param {object} options @param {(props: any) => unknown} component */
      const fill = (name, options, component) =>
        ctx.slots.inject(name, () => {
          hasPages ||= name === "sidebar.panellist";
          return ctx.slots.register({ name, ...options }, component);
        });
      const id = "memoryd";
      fill("sidebar.panellist", { id, order: 20, label: memory }, ({ size }) => icon(MEMORY_ICON, size));
      fill("main", { key: id }, Panel);
      fill("sidebar.footer.action", { id, order: 20 }, (props) =>
        hasPages ? null : h(SidebarButton, props),
      );
      fill("settings.section", { id, order: 50, label: memory }, Settings);
      fill("conversation.view", { id, order: 20, label: knowledge }, Knowledge);
      fill("conversation.input.dock", { id, order: 20 }, Chips);
      ctx.effect(() => {
        const style = Object.assign(document.createElement("style"), { textContent: STYLE });
        document.head.append(style);
        return () => style.remove();
      });
    }

    return {
      inject: ["slots"],
      apply(/** @type {any} */ ctx) {
        // The panel answers to no other name.
        if (!["127.0.0.1", "localhost", "[::1]"].includes(location.hostname)) return;
        try {
          fillSlots(ctx);
        } catch (error) {
          // A throw would stop dsh's whole page.
          console.warn("memoryd: the panel does not fit this release of dsh.", error);
        }
      },
    };
  },
});
