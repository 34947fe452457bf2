const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value, null, 2));

function trial(path, method, operation) {
  const content = operation.requestBody?.content ?? {};
  const kinds = make("select", "", ...Object.keys(content).map((kind) => make("option", "", kind)));
  const body = make("textarea"), result = make("pre", "result"), button = make("button", "", "Try it");
  kinds.ariaLabel = "Content type";
  body.ariaLabel = "Body";
  kinds.onchange = () => (body.value = asText(content[kinds.value].example));
  button.onclick = async () => {
    const options = kinds.value ? { body: body.value, headers: { "Content-Type": kinds.value, Accept: kinds.value } } : {};
    try {
      const reply = await ask(path.slice(1), { method, ...options });
      const isJson = reply.headers.get("Content-Type").includes("json");
      result.textContent = `${reply.status}\n${asText(await (isJson ? reply.json() : reply.text()))}`;
    } catch {
      result.textContent = "The server does not answer.";
    }
    document.querySelector("main").hidden = false;
  };
  if (!kinds.value) return [button, result];
  kinds.onchange();
  return [body, make("p", "", kinds, " ", button), result];
}

function described(path, method, operation) {
  const parameters = (operation.parameters ?? []).map((each) => make("p", "", make("code", "", `?${each.name}=`), ` ${each.description}`));
  const replies = Object.entries(operation.responses).map(([status, reply]) => make("li", "", make("code", "", status), ` ${reply.description}`));
  return make("section", "card",
    make("h2", "route", `${method} ${path}`),
    make("p", "", `${operation.summary}. ${operation.description ?? ""}`),
    ...parameters,
    ...trial(path, method, operation),
    make("details", "", make("summary", "", "Replies"), make("ul", "", ...replies)),
  );
}

askForJson("openapi.json").then((api) => {
  for (const [path, methods] of Object.entries(api.paths)) {
    for (const [method, operation] of Object.entries(methods)) byId("operations").append(described(path, method.toUpperCase(), operation));
  }
  for (const [name, schema] of Object.entries(api.components.schemas)) {
    byId("schemas").append(make("details", "card", make("summary", "", `Schema: ${name}`), make("pre", "", asText(schema))));
  }
  document.querySelector("main").hidden = false;
}, () => (byId("offline").hidden = false));
