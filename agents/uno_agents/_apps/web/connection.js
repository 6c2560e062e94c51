// The socket. Each connection starts afresh from the server's table, so a move that was lost on the way is asked for again.
const [RETRY_MILLISECONDS, SILENT_HEARTBEATS] = [1000, 3];
const connection = { socket: null, isLive: false };

function notify(text, isFinal = false) {
  byId("notice-text").textContent = text;
  byId("notice").hidden = !text;
  byId("way-out").hidden = !isFinal;
  if (text) for (const dialog of document.querySelectorAll(":modal")) dialog.close();
}

const send = (message) => connection.isLive && connection.socket.send(JSON.stringify(message));

function connect(token, { onFirst, onMessage, onLost }) {
  const socket = (connection.socket = new WebSocket(new URL("socket", location.href).href.replace(/^http/, "ws")));
  let silence;
  const end = (text, isFinal) => {
    clearTimeout(silence);
    socket.onmessage = socket.onclose = null;
    socket.close();
    connection.isLive = false;
    notify(text, isFinal);
    onLost();
    if (!isFinal) setTimeout(connect, RETRY_MILLISECONDS, token, { onFirst, onMessage, onLost });
  };
  const lose = () => end("The connection is lost. Your game is safe, and this page keeps trying.", false);
  const listen = () => {
    clearTimeout(silence);
    silence = setTimeout(lose, 1000 * HEARTBEAT * SILENT_HEARTBEATS);
  };
  socket.onopen = () => socket.send(JSON.stringify({ token }));
  socket.onclose = lose;
  socket.onmessage = (event) => {
    const message = JSON.parse(event.data);
    listen();
    if (message.error) return end(message.error, true);
    if (message.state && !connection.isLive) {
      connection.isLive = true;
      notify("");
      onFirst(message.state);
    }
    onMessage(message);
  };
  listen();
}
