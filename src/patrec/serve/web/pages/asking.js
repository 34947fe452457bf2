"use strict";
const byId = (id) => document.getElementById(id);

// Whatever comes from the server is appended as text, never parsed as markup.
function make(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

// A browser never sends the part after "#", so a link may carry the token there.
if (location.hash.startsWith("#token=")) {
  sessionStorage.token = decodeURIComponent(location.hash.slice(7));
  history.replaceState(null, "", location.pathname);
}

function askForToken() {
  byId("unlock").hidden = false;
  document.querySelector("main").hidden = true;
  return new Promise((resolve) => {
    byId("unlock").onsubmit = (event) => {
      event.preventDefault();
      sessionStorage.token = byId("token").value.trim();
      byId("token").value = "";
      byId("unlock").hidden = true;
      resolve();
    };
  });
}

async function ask(path, options = {}) {
  for (;;) {
    if (document.body.dataset.locked === "true" && !sessionStorage.token) await askForToken();
    const headers = { ...options.headers };
    if (sessionStorage.token) headers.Authorization = `Bearer ${sessionStorage.token}`;
    const reply = await fetch(path, { ...options, headers, signal: AbortSignal.timeout(15000) });
    if (reply.status !== 401) return reply;
    sessionStorage.removeItem("token");
    document.body.dataset.locked = "true";
    byId("prompt").textContent = "That token is wrong. Try again.";
  }
}

async function askForJson(path) {
  const reply = await ask(path);
  if (!reply.ok) throw new Error(reply.statusText);
  return reply.json();
}
