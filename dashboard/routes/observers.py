"""Making and revoking observers' links."""

from fastapi import APIRouter, Depends, HTTPException, Request
from fastapi.concurrency import run_in_threadpool

from dashboard import limits
from dashboard.access import LOOPBACK
from dashboard.routes.common import Body, Folder, Name, TheHub, host_only, id_of

router = APIRouter(prefix="/api", dependencies=[Depends(host_only)])


class Invitation(Body):
    name: Name
    hears: bool = False


class Link(Body):
    link: str
    local: bool
    """True if the link works on this computer only."""


@router.post("/sessions/{session}/observers")
async def invite(body: Invitation, folder: Folder, hub: TheHub, request: Request) -> Link:
    if len(hub.passes.observers) >= limits.OBSERVER_LINKS:
        raise HTTPException(409, f"There are {limits.OBSERVER_LINKS} links already. Revoke one.")
    session_id = await run_in_threadpool(id_of, folder)
    observer = hub.passes.invite(body.name, folder.name, session_id=session_id, hears=body.hears)
    hub.notify()
    hosts = [request.headers["host"], *request.app.state.hosts]
    outside = [host for host in hosts if host.partition(":")[0] not in LOOPBACK]
    scheme = "https" if request.app.state.secure else "http"
    link = f"{scheme}://{(outside or hosts)[0]}/?token={observer.token}"
    return Link(link=link, local=not outside)


@router.delete("/observers/{observer}", status_code=204)
async def revoke(observer: str, hub: TheHub) -> None:
    hub.passes.observers.pop(observer, None)
    hub.notify()
