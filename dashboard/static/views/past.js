// Past sessions, by client.

import { request, sessionPath } from "../api.js";
import { attempt, button, h, setText } from "../dom.js";
import { feed } from "../feed.js";
import { clock, counted, dated } from "../format.js";
import { sessionAddress } from "../route.js";
import { deleteDialog } from "./dialogs.js";
import { trendView } from "./trend.js";

/** @returns {View} */
export function pastView() {
  const search = h("input", {
    type: "search",
    "aria-label": "Search",
    placeholder: "Search names, codes, dates and notes",
    maxlength: 200,
    oninput: () => attempt(load),
  });
  const [count, groups] = [
    h("p", { class: "muted", role: "status" }),
    h("div", { class: "groups" }),
  ];
  const element = h(
    "div",
    { class: "past" },
    h("header", {}, h("h1", {}, "Past sessions"), count, search),
    groups,
  );
  let listed = "";

  async function load() {
    const words = search.value;
    /** @type {Listing[]} */
    const listings = await request("GET", `sessions?${new URLSearchParams({ search: words })}`);
    if (words !== search.value) return;
    const codes = [...new Set(listings.map((listing) => listing.client_code))];
    codes.sort((a, b) => Number(a === "") - Number(b === ""));
    setText(count, counted(listings.length, "session"));
    const none = words
      ? "No session matches that search."
      : "Sessions appear here once they have begun.";
    groups.replaceChildren(
      ...codes.map((code) =>
        group(
          code,
          listings.filter((each) => each.client_code === code),
        ),
      ),
      listings.length ? "" : h("p", { class: "card absent" }, none),
    );
  }

  /** @param {string} code @param {Listing[]} listings */
  function group(code, listings) {
    const title = h("h2", {}, ...(code ? ["Client ", h("bdi", {}, code)] : ["No client code"]));
    const head = ["Session", "Started", "Length", "Speakers"].map((name) =>
      h("th", { scope: "col" }, name),
    );
    const actions = h("th", { scope: "col" }, h("span", { class: "unseen" }, "Actions"));
    const table = h(
      "table",
      {},
      h("thead", {}, h("tr", {}, ...head, actions)),
      h("tbody", {}, ...listings.map(row)),
    );
    return h(
      "section",
      { class: "card" },
      title,
      table,
      code !== "" && listings.length > 1 && trendView(code),
    );
  }

  /** @param {Listing} listing */
  function row(listing) {
    const { session, title, problem } = listing;
    const running = feed.busy && feed.state.session === session;
    const tags = [
      listing.setting === "call" && "Video call",
      listing.synthetic && "Synthetic",
      listing.doubtful_roles && "Check who is who",
      running ? "Running" : !problem && !listing.ended && "Interrupted",
      listing.ended === "failed" && "Ended early",
    ];
    const path = `api/${sessionPath(session)}`;
    /** @param {string} verb */
    const label = (verb) => ({ "aria-label": `${verb} ${title}` });
    const name = h("bdi", {}, title);
    return h(
      "tr",
      {},
      h(
        "th",
        { scope: "row" },
        problem ? name : h("a", { href: sessionAddress("detail", session) }, name),
        ...tags.map((text) => text && h("span", { class: "tag" }, text)),
        problem && h("small", {}, problem),
      ),
      h("td", {}, dated(listing)),
      h("td", {}, clock(listing.seconds)),
      h("td", {}, listing.names.join(", ") || "Not named"),
      h(
        "td",
        { class: "actions" },
        !problem &&
          h("a", { href: `${path}/report`, target: "_blank", ...label("Report on") }, "Report"),
        !problem && h("a", { href: `${path}/export`, download: "", ...label("Export") }, "Export"),
        !running &&
          button("Delete", () => deleteDialog(session, title, load), {
            class: "link",
            ...label("Delete"),
          }),
      ),
    );
  }

  function update() {
    const now = `${feed.busy} ${feed.state.session}`;
    if (now !== listed) attempt(load);
    listed = now;
  }
  return { element, update };
}
