// Requests to the resident process. The token goes in a header, never in a cookie, so no other site can borrow it.

const KEY = "deixis-token";

export const token = {
  get: () => localStorage.getItem(KEY) ?? "",
  set: (value) => localStorage.setItem(KEY, value),
  forget: () => localStorage.removeItem(KEY),
};

/** GET without a body, POST with one. A refusal has a `status`; an error without one never got an answer. */
export async function api(path, body) {
  const response = await fetch(`/assistant/${path}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${encodeURIComponent(token.get())}` },
    body: body instanceof Blob ? body : body && JSON.stringify(body),
  });
  const data = await response.json();
  if (response.status === 401) dispatchEvent(new Event("locked"));
  if (!response.ok) throw Object.assign(new Error(data.error), { status: response.status });
  return data;
}
