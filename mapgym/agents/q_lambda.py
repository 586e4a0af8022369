from dataclasses import dataclass
import gymnasium as gym
import numpy as np
from mapgym.agent import core
from mapgym.baselines.training import checked_starts, column_scales, episodes
from mapgym.builtin import BuiltinAgent
from mapgym.learning.ranking import Average, best_row

@dataclass(kw_only=True, eq=False)
class QLambda(BuiltinAgent):
    NAME = "q-lambda"
    LEARNS = True
    gamma: float = 0.9
    lam: float = 0.9
    alpha: float = 0.05
    epsilon: float = 0.1
    steps: int = 60_000
    episode_steps: int | None = None
    starts: tuple[str, ...] = ("own", "random", "greedy")
    state: float = 1.0
    burn: float = 0.0
    scale: bool = True
    floor: float = 1.0
    keepx: float = 0.0
    center: bool = False
    patience: int = 0
    cost: float = 0
    ks: float = 0
    episodes: int = 300

    def _fit(self, env, rng):
        s = core(env); starts=checked_starts(self.starts)
        sc = column_scales(env, starts, rng) if self.scale else np.ones(len(s.move_feature_names))
        F=len(sc); S=len(s.state_feature_names)
        opts={} if self.episode_steps is None else {"max_steps": self.episode_steps}
        if self.patience: opts["patience"]=None if self.patience<0 else self.patience
        import itertools
        st=np.array([o["state"] for o in itertools.islice(episodes(env,("own","random","greedy"),rng),45)],float)
        mu=st.mean(0) if self.center else 0
        ss=self.state/np.maximum(np.sqrt(((st-mu)**2).mean(0)),self.floor)
        th=np.zeros(F+2*S+1); avg=Average(len(th)); e=np.zeros(len(th)); phi=np.ones(len(th))
        stream=episodes(env,starts,rng,**opts); o=next(stream)
        n=0
        def Q(o):
            z=(o["state"]-mu)*ss; q=o["moves"]@(th[:F]*sc)+z@th[F:F+S]+th[-1]; q[0]+=self.ks*z@th[F+S:-1]; return q
        for t in range(self.steps):
            q=Q(o); a=best_row(q,o["action_mask"])
            if rng.random()<self.epsilon:
                v=o["action_mask"].nonzero()[0]; a=int(v[int(rng.random()*len(v))]); e[:]=0
                if rng.random()<self.keepx: a=0
            else: e*=self.gamma*self.lam
            phi[:F]=o["moves"][a]*sc; phi[F:F+S]=(o["state"]-mu)*ss; phi[F+S:-1]=phi[F:F+S]*self.ks*(a==0)
            e+=phi
            o,r,te,tr,_=env.step(a)
            d=r*s.instance.size-q[a]-self.cost*(a>0)
            if not te: d+=self.gamma*np.where(o["action_mask"],Q(o),-np.inf).max()
            th+=self.alpha*d/max(e@e,phi@phi)*e
            if t>=self.burn*self.steps: avg.add(th)
            if te or tr:
                o=next(stream); e[:]=0; n+=1
                if n==self.episodes: break
        return {"weights":avg.mean()[:F]*sc,"k":avg.mean()[F+S:-1]*ss*self.ks}
    def act(self, observation):
        q=observation["moves"] @ self.weights_for(observation); q[0]+=self.learned["k"]@observation["state"]; return best_row(q, observation["action_mask"])
